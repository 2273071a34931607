import { statementText, verifySignature, type Statement } from '@aegis/evidence';
import { BOUNDS } from './bounds.ts';

/** What an agent signed for one envelope, and when capture recorded it. */
export interface Origin extends Statement {
  signature: string;
  recordedMs: number;
}

// Requests of one envelope share their origin, and so one verification.
const verified = new WeakMap<Origin, boolean>();

/** Whether the key really signed this, and capture recorded it while it was valid. */
export function isAuthentic(origin: Origin): boolean {
  let authentic = verified.get(origin);
  if (authentic === undefined) {
    authentic =
      timingProblem(origin, origin.recordedMs) === undefined &&
      verifySignature(origin.key, statementText(origin), origin.signature);
    verified.set(origin, authentic);
  }
  return authentic;
}

export function timingProblem(
  { issued_at, expires_at }: Pick<Statement, 'issued_at' | 'expires_at'>,
  nowMs: number,
): string | undefined {
  const issuedMs = Date.parse(issued_at);
  const expiresMs = Date.parse(expires_at);
  if (issuedMs - nowMs > BOUNDS.clockSkewMs) {
    return `clock skew: the request was signed ${seconds(issuedMs - nowMs)} ahead of the cell's clock, and ${seconds(BOUNDS.clockSkewMs)} is allowed; set the sender's clock`;
  }
  if (nowMs > expiresMs) {
    return `the request expired: it was signed ${seconds(nowMs - issuedMs)} behind the cell's clock; if it is new, that is clock skew, so set the sender's clock`;
  }
  if (expiresMs - issuedMs > BOUNDS.envelopeLifeMs) {
    return `expires_at may be at most ${seconds(BOUNDS.envelopeLifeMs)} after issued_at`;
  }
  return undefined;
}

function seconds(ms: number): string {
  return `${Math.round(ms / 1000)} s`;
}
