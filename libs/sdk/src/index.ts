export {
  generateSigningKey,
  parseTrust,
  privateKeyFromPem,
  privateKeyToPem,
  publicKeyToPem,
  trustFingerprint,
  type Json,
  type JsonObject,
  type Permit,
  type SigningKey,
  type Trust,
} from '@aegis/evidence';
export type { Change } from '@aegis/policy';
export type {
  AttachmentStatus,
  ControlsAnswer,
  FiledStatement,
  LeaseAnswer,
  LeaseView,
  LedgerMessage,
  Outcome,
  PendingRelease,
  Point,
  Report,
  RevocationTarget,
  Scope,
  StopAnswer,
  TetherView,
  TokenCheck,
} from '@aegis/protocol';
export type { AgentBundleOptions } from './agent-bundle.ts';
export type { Attachments } from './attachments.ts';
export { checkToken } from './check-token.ts';
export type { AegisClient, RecordOptions } from './client.ts';
export { connect, type ConnectOptions } from './connect.ts';
export {
  AegisError,
  LeaseLostError,
  NotPermittedError,
  PermitError,
  RefusedError,
  ReplayedError,
  UnavailableError,
  type AegisErrorCode,
} from './errors.ts';
export { readProfile, type Profile } from './local-profile.ts';
export type { ReleaseOptions, WaitOptions } from './releaser.ts';
export type { PermittedRelease, ReleaseResult, ShownRelease, StateResult } from './results.ts';
export { verifyPermit, type ExpectedUse, type VerifiedPermit } from './verify-permit.ts';
export type { Controls, LeaseQuery } from './controls.ts';
export type { EraseOptions, Evidence, LedgerOptions, StatementDraft } from './evidence.ts';
export type { History, Plan, RollbackOptions, RollbackTarget } from './history.ts';
export type { HeldLease, LeaseOptions } from './holder.ts';
export type { Tether, TetherOptions } from './tether.ts';
export type { StateUpdate, WatchOptions } from './watch-state.ts';
export type * from './past.ts';
export type { CaseHeading, CasePlan, CaseView } from '@aegis/protocol';
export type { Plan as IncidentPlan } from '@aegis/protocol/deliberation';
export {
  isWithSwarm,
  type CaseClient,
  type EditOptions,
  type IncidentOptions,
} from './incidents.ts';
export type { Judge, LensOpinion, LensRelease, LensVerdict } from './judge.ts';
export { defineLens, type Lens, type LensDefinition, type LensRunOptions } from './lens.ts';
export { opaJudge, webhookJudge, type RemoteOptions } from './remote-judges.ts';
