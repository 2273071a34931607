import { decrypt, encrypt, x25519, x25519PublicKey } from '#primitives';
import {
  concatBytes,
  decodeExactUtf8,
  encodeUtf8,
  fromBase64,
  fromHex,
  toBase64,
  toHex,
} from './encoding.ts';
import { EvidenceError } from './errors.ts';
import { keyedHash, sha256 } from './hash.ts';
import { randomBytes } from './random.ts';
import { expectHex32, expectText } from './shape.ts';

const NONCE_BYTES = 12;

/** An X25519 key. */
export interface SealingKey {
  publicKey: string;
  secret: string;
}

/** The secret is derived, so a signing key's seed can safely serve here too. */
export function sealingKeyFromSeed(seedHex: string): SealingKey {
  expectHex32(seedHex, 'a seed');
  const secret = keyedHash(seedHex, 'aegis-sealing/1');
  return { publicKey: toHex(x25519PublicKey(fromHex(secret))), secret };
}

/** The same 32 bytes on both sides. It costs a curve multiplication, so keep it per peer. */
export function sharedSecret(own: SealingKey, peerPublicKey: string): Uint8Array {
  expectHex32(peerPublicKey, 'a sealing key');
  const secret = fromHex(own.secret);
  let point: Uint8Array;
  try {
    point = x25519(secret, fromHex(peerPublicKey));
  } catch {
    throw new EvidenceError('structure', 'the sealing key has low order, so it would hide nothing');
  }
  const publicKeys = [own.publicKey, peerPublicKey].sort().join('');
  return fromHex(sha256(concatBytes(point, fromHex(publicKeys))));
}

/** Encrypts text so that it opens only under the same secret and context. */
export function seal(secret: Uint8Array, plaintext: string, context: string): string {
  expectText(plaintext, 'the text to seal');
  const nonce = randomBytes(NONCE_BYTES);
  const ciphertext = encrypt(secret, nonce, encodeUtf8(plaintext), encodeUtf8(context));
  return toBase64(concatBytes(nonce, ciphertext));
}

export function unseal(secret: Uint8Array, sealed: string, context: string): string {
  const bytes = fromBase64(sealed);
  const nonce = bytes.subarray(0, NONCE_BYTES);
  let plaintext: Uint8Array;
  try {
    plaintext = decrypt(secret, nonce, bytes.subarray(NONCE_BYTES), encodeUtf8(context));
  } catch {
    throw new EvidenceError(
      'signature',
      'the sealed text was altered, or sealed for another key or context',
    );
  }
  return decodeExactUtf8(plaintext);
}
