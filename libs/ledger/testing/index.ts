export { memoryBus } from './bus.ts';
export { runtimeParts, tempDir } from './parts.ts';
export { Scribe } from './scribe.ts';
export { settle, TestService, type ServiceSetup } from './service.ts';
