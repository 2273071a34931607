export { GatewayError, type Log } from './error.ts';
export { callerToken } from './mcp/callers.ts';
export { childServer } from './mcp/child-server.ts';
export { Gate } from './mcp/gate.ts';
export { readMapping, type Mapping } from './mcp/mapping.ts';
export type { OpenServer } from './mcp/messages.ts';
export { Redactor } from './mcp/redactor.ts';
export type { SessionParts } from './mcp/session.ts';
export { serveStdio } from './mcp/stdio-front.ts';
export { bookmarkSchema, Notifier, type Bookmark } from './notify/notifier.ts';
export { isWebUrl } from './notify/webhook.ts';

// The MCP SDK takes longer to load than all the rest, and stdio needs none of it.
export const loadUrlServer = (): Promise<typeof import('./mcp/url-server.ts')> =>
  import('./mcp/url-server.ts');
export const loadHttpFront = (): Promise<typeof import('./mcp/http-front.ts')> =>
  import('./mcp/http-front.ts');
