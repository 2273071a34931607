// The browser's side of the seam that `Primitives` in types.ts describes.
import { chacha20poly1305 } from '@noble/ciphers/chacha.js';
import { x25519 as curve25519 } from '@noble/curves/ed25519.js';
import { bytesToNumberLE } from '@noble/curves/utils.js';
import { getPublicKey, hashes, Point, sign } from '@noble/ed25519';
import { hmac } from '@noble/hashes/hmac.js';
import { sha256 as sha256Bytes, sha512 } from '@noble/hashes/sha2.js';
import { bytesToHex, concatBytes, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js';
import { base64 } from '@scure/base';
import type { Signer } from './types.ts';

export { bytesToHex as toHex, hexToBytes as decodeHex, utf8ToBytes as encodeUtf8 };

export function utf8Length(text: string): number {
  return utf8ToBytes(text).length;
}

export function toBase64(bytes: Uint8Array): string {
  return base64.encode(bytes);
}

export function decodeBase64(text: string): Uint8Array {
  return base64.decode(text);
}

export function sha256(data: string | Uint8Array): string {
  return bytesToHex(sha256Bytes(asBytes(data)));
}

export function nodeHash(left: string, right: string): string {
  return sha256(hexToBytes(`01${left}${right}`));
}

export function hmacSha256(key: Uint8Array, text: string): string {
  return bytesToHex(hmac(sha256Bytes, key, utf8ToBytes(text)));
}

export function ed25519Signer(seed: Uint8Array): Signer {
  // noble's synchronous calls need this; it is set here so that importing changes nothing.
  hashes.sha512 = sha512;
  return {
    publicKey: bytesToHex(getPublicKey(seed)),
    sign: (message) => base64.encode(sign(asBytes(message), seed)),
  };
}

/**
 * Checks [S]B = R + [k]A, RFC 8032 section 5.1.7 without the cofactor. noble's own `verify`
 * multiplies by the cofactor even in strict mode, so it accepts signatures that libsodium refuses.
 */
export function ed25519Verify(
  publicKey: string,
  message: string | Uint8Array,
  signature: string,
): boolean {
  const order = Point.CURVE().n;
  const keyBytes = hexToBytes(publicKey);
  const signatureBytes = base64.decode(signature);
  const rBytes = signatureBytes.subarray(0, 32);
  const s = bytesToNumberLE(signatureBytes.subarray(32));
  const a = decodeLargeOrderPoint(keyBytes);
  const r = decodeLargeOrderPoint(rBytes);
  if (a === undefined || r === undefined || s >= order) return false;
  const k = bytesToNumberLE(sha512(concatBytes(rBytes, keyBytes, asBytes(message)))) % order;
  return Point.BASE.multiplyUnsafe(s).equals(r.add(a.multiplyUnsafe(k)));
}

export function ed25519IsPrimeOrder(publicKey: string): boolean {
  return decodeLargeOrderPoint(hexToBytes(publicKey))?.isTorsionFree() ?? false;
}

export function x25519PublicKey(secret: Uint8Array): Uint8Array {
  return curve25519.getPublicKey(secret);
}

export function x25519(secret: Uint8Array, peer: Uint8Array): Uint8Array {
  return curve25519.getSharedSecret(secret, peer);
}

export function encrypt(
  key: Uint8Array,
  nonce: Uint8Array,
  plaintext: Uint8Array,
  aad: Uint8Array,
): Uint8Array {
  return chacha20poly1305(key, nonce, aad).encrypt(plaintext);
}

export function decrypt(
  key: Uint8Array,
  nonce: Uint8Array,
  ciphertext: Uint8Array,
  aad: Uint8Array,
): Uint8Array {
  return chacha20poly1305(key, nonce, aad).decrypt(ciphertext);
}

function decodeLargeOrderPoint(bytes: Uint8Array): Point | undefined {
  try {
    const point = Point.fromBytes(bytes);
    return point.isSmallOrder() ? undefined : point;
  } catch {
    return undefined; // Off the curve, or not canonical.
  }
}

function asBytes(data: string | Uint8Array): Uint8Array {
  return typeof data === 'string' ? utf8ToBytes(data) : data;
}
