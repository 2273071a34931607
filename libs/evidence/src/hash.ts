import { hmacSha256 } from '#primitives';
import { fromHex } from './encoding.ts';

export { sha256 } from '#primitives';

/** HMAC-SHA-256, in hex. */
export function keyedHash(keyHex: string, text: string): string {
  return hmacSha256(fromHex(keyHex), text);
}
