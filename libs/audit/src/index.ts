export { replay, replayExport, type Replay, type Watch, type Watcher } from './replay.ts';
export { audit, auditLedger, type AuditOptions } from './audit.ts';
export { AuditError } from './error.ts';
export { reportPage } from './page.ts';
export type { Procedure } from './procedures/procedure.ts';
export { sequencesOf, type Bound } from './range.ts';
export type { ReadLedger } from './verified.ts';
export { makeDossier } from './write-dossier.ts';
export { exportLines, type ExportOptions, type WrittenExport } from './write-export.ts';
