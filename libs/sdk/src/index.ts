export {
  generateSigningKey,
  parseTrust,
  privateKeyFromPem,
  privateKeyToPem,
  publicKeyToPem,
  type Json,
  type JsonObject,
  type Permit,
  type SigningKey,
  type Trust,
} from '@aegis/evidence';
export type { Change } from '@aegis/policy';
export type { Outcome, PendingRelease, Report, TokenCheck } from '@aegis/protocol';
export type { Attachments } from './attachments.ts';
export { checkToken } from './check-token.ts';
export type { AegisClient, RecordOptions } from './client.ts';
export { connect, type ConnectOptions } from './connect.ts';
export {
  AegisError,
  NotPermittedError,
  PermitError,
  RefusedError,
  UnavailableError,
  type AegisErrorCode,
} from './errors.ts';
export { readProfile, type Profile } from './local-profile.ts';
export type { ReleaseOptions, WaitOptions } from './releaser.ts';
export type { PermittedRelease, ReleaseResult, ShownRelease, StateResult } from './results.ts';
export { verifyPermit, type ExpectedUse, type VerifiedPermit } from './verify-permit.ts';
