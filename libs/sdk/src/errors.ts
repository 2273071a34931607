import type { RefusalBody, RefusalCode } from '@aegis/protocol';
import type { ReleaseResult } from './results.ts';

export type AegisErrorCode =
  | RefusalCode
  | 'unreachable'
  | 'denied'
  | 'expired'
  | 'cancelled'
  | 'pending'
  | 'no_credential'
  | 'replayed'
  | 'lease_lost'
  | 'invalid_permit'
  | 'invalid_answer'
  | 'invalid_settings';

export class AegisError extends Error {
  override readonly name: string = 'AegisError';

  constructor(
    readonly code: AegisErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The cell would not take the request, and recorded nothing. Sending it again changes nothing. */
export class RefusedError extends AegisError {
  override readonly name = 'RefusedError';

  constructor(readonly refusal: RefusalBody) {
    super(refusal.code, refusal.message);
  }
}

/** The cell could not be reached or was overloaded. Retrying under the same idempotency key is safe. */
export class UnavailableError extends AegisError {
  override readonly name = 'UnavailableError';
  /** Of the release that may or may not have been recorded. */
  idempotencyKey: string | undefined;
}

/** The release was recorded, and gave no permit or no credential. */
export class NotPermittedError extends AegisError {
  override readonly name = 'NotPermittedError';

  constructor(readonly release: ReleaseResult) {
    super(release.outcome === 'permitted' ? 'no_credential' : release.outcome, whyNot(release));
  }
}

/** `withLease` did not run its work, because an earlier call with this idempotency key may have. */
export class ReplayedError extends AegisError {
  override readonly name = 'ReplayedError';

  constructor(readonly release: ReleaseResult) {
    const how = release.report
      ? `was reported ${release.report.status}`
      : 'has not been reported on';
    super(
      'replayed',
      `release ${release.id} was permitted before under this idempotency key, and ${how}`,
    );
  }
}

/** The reason of a lease's abort signal: the credential has stopped working, or is about to. */
export class LeaseLostError extends AegisError {
  override readonly name = 'LeaseLostError';

  /** @param graceMs How long the holder may still have before the cell cuts it off. */
  constructor(
    message: string,
    readonly graceMs = 0,
  ) {
    super('lease_lost', message);
  }
}

/** The permit is forged, damaged, expired or for something else. */
export class PermitError extends AegisError {
  override readonly name = 'PermitError';

  constructor(message: string, options?: ErrorOptions) {
    super('invalid_permit', message, options);
  }
}

export function errorFor(refusal: RefusalBody): AegisError {
  return refusal.retry_after_ms === undefined
    ? new RefusedError(refusal)
    : new UnavailableError(refusal.code, refusal.message);
}

function whyNot({ id, outcome, reasons, lease }: ReleaseResult): string {
  if (outcome !== 'permitted') return `release ${id} is ${outcome}: ${reasons.join('; ')}`;
  const why =
    lease?.reason ?? (lease?.status === 'ended' ? 'it has ended' : 'custody has not answered');
  return `release ${id} is permitted, but its lease gives no credential: ${why}`;
}
