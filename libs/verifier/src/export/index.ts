export { ExportChecker, type CheckedExport, type CheckedLine } from './export-checker.ts';
export { LedgerFault, type Place } from './fault.ts';
export type { Held } from './held.ts';
export { LedgerVerifier } from './ledger-verifier.ts';
export type { LedgerState, Reading, SealedCheckpoint, StreamMessage } from './reading.ts';
export {
  checkpointLine,
  digestLine,
  EXPORT_FORMAT,
  headerLine,
  messageLine,
  rowLine,
  withheldLine,
  type StateRow,
} from './lines.ts';
export { exportedMessages, verifyExport, type JsonLines } from './read-export.ts';
export { hashRow, stateDigest } from './start.ts';
export { readValues } from './values.ts';
export * from './report.ts';
export { DossierBuilder, type Dossier } from './dossier-builder.ts';
export { verifyDossier, type CheckedDossier, type ProvenStep } from './dossier.ts';
export { describeCosignature, describeExport, RETIRED_KEYS } from './describe.ts';
export { describeResult, START_LABELS } from './summary.ts';
export { attachmentsIn, Story } from './story.ts';
