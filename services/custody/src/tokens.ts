import { timingSafeEqual } from 'node:crypto';
import { keyedHash, type SigningKey } from '@aegis/evidence';

const TOKEN = /^aegis_([0-9a-f]{32})_([0-9a-f]{64})$/;

/** A token is a keyed hash of its lease, so a retry gets the same one and none has to be stored. */
export class Tokens {
  private readonly key: string;

  constructor(custodyKey: SigningKey) {
    this.key = keyedHash(custodyKey.seed, 'aegis tokens');
  }

  mint(release: string): string {
    return `aegis_${release}_${keyedHash(this.key, release)}`;
  }

  /** The release that a genuine token was minted for. */
  releaseOf(token: string): string | undefined {
    const release = TOKEN.exec(token)?.[1];
    return release && timingSafeEqual(Buffer.from(token), Buffer.from(this.mint(release)))
      ? release
      : undefined;
  }
}
