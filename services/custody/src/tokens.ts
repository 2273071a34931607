import { timingSafeEqual } from 'node:crypto';
import { keyedHash, type SigningKey } from '@aegis/evidence';

const TOKEN = /^aegis_([0-9a-f]{32})_[0-9a-f]{64}$/;

/** A token is a keyed hash of its lease, so a retry gets the same one and none has to be stored. */
export function mintToken(custodyKey: SigningKey, release: string, grantedMs: number): string {
  // With the time, a release that a restored ledger permits anew does not revive its first token.
  return `aegis_${release}_${keyedHash(custodyKey.seed, `aegis token ${release} ${grantedMs}`)}`;
}

/** The release that a token claims to be for. */
export function releaseInToken(token: string): string | undefined {
  return TOKEN.exec(token)?.[1];
}

/** Both have the form of a token, and so one length. */
export function isSameToken(one: string, other: string): boolean {
  return timingSafeEqual(Buffer.from(one), Buffer.from(other));
}
