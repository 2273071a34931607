import { canonicalJson, signEnvelope, type SigningKey } from '@aegis/evidence';
import { BOUNDS, type Request } from '@aegis/protocol';
import { RefusedError } from './errors.ts';

export interface SigningIdentity {
  cell: string;
  agent: string;
  key: SigningKey;
  /** How long a call keeps trying. */
  timeoutMs: number;
}

/** The envelope outlives the retries by the skew that the cell allows, so a slow clock still gets through. */
export function signedEnvelope(
  { cell, agent, key, timeoutMs }: SigningIdentity,
  requests: string[],
): string {
  const validForMs = timeoutMs + BOUNDS.clockSkewMs;
  return JSON.stringify(
    signEnvelope({ cell, agent, issuedAtMs: Date.now(), validForMs, requests }, key),
  );
}

export function requestText(request: Request): string {
  const text = jsonText(request);
  const bytes = Buffer.byteLength(text);
  if (bytes <= BOUNDS.requestBytes) return text;
  throw new RefusedError({
    code: 'too_large',
    message: `the request is too large: ${bytes} bytes, and the limit is ${BOUNDS.requestBytes}; send large data as an attachment`,
  });
}

function jsonText(value: unknown): string {
  try {
    // JSON.stringify quietly writes NaN and Infinity as null, which the slower JCS refuses.
    const text = JSON.stringify(value);
    return text.includes('null') ? canonicalJson(value) : text;
  } catch (error) {
    throw new RefusedError({
      code: 'malformed',
      message: `the request is not JSON: ${(error as Error).message}`,
    });
  }
}
