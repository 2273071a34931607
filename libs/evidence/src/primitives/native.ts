// Node's side of the seam that `Primitives` in types.ts describes.
import { createHmac, hash } from 'node:crypto';
import sodium from 'sodium-native';
import type { Signer } from './types.ts';

// The addon has these, but its published types do not. They take the same arguments as XChaCha's.
declare module 'sodium-native' {
  export const crypto_aead_chacha20poly1305_ietf_ABYTES: number;
  export const crypto_aead_chacha20poly1305_ietf_encrypt: typeof crypto_aead_xchacha20poly1305_ietf_encrypt;
  export const crypto_aead_chacha20poly1305_ietf_decrypt: typeof crypto_aead_xchacha20poly1305_ietf_decrypt;
}

// Every function here is synchronous, so calls can share these.
const nodeScratch = /* @__PURE__ */ Buffer.alloc(65, 0x01);
const keyScratch = /* @__PURE__ */ Buffer.alloc(32);
const signatureScratch = /* @__PURE__ */ Buffer.alloc(64);

export function utf8Length(text: string): number {
  return Buffer.byteLength(text);
}

export function encodeUtf8(text: string): Uint8Array {
  return Buffer.from(text);
}

export function toHex(bytes: Uint8Array): string {
  return asBuffer(bytes).toString('hex');
}

export function decodeHex(hex: string): Uint8Array {
  return Buffer.from(hex, 'hex');
}

export function toBase64(bytes: Uint8Array): string {
  return asBuffer(bytes).toString('base64');
}

export function decodeBase64(text: string): Uint8Array {
  return Buffer.from(text, 'base64');
}

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}

export function nodeHash(left: string, right: string): string {
  // A short write would leave bytes of the previous call in the scratch buffer.
  if (nodeScratch.write(left, 1, 32, 'hex') + nodeScratch.write(right, 33, 32, 'hex') !== 64) {
    throw new RangeError('a tree node must be a SHA-256 hash in hex');
  }
  return hash('sha256', nodeScratch);
}

export function hmacSha256(key: Uint8Array, text: string): string {
  return createHmac('sha256', key).update(text).digest('hex');
}

export function ed25519Signer(seed: Uint8Array): Signer {
  const publicKey = Buffer.alloc(sodium.crypto_sign_PUBLICKEYBYTES);
  const secretKey = Buffer.alloc(sodium.crypto_sign_SECRETKEYBYTES);
  sodium.crypto_sign_seed_keypair(publicKey, secretKey, asBuffer(seed));
  return {
    publicKey: publicKey.toString('hex'),
    sign(message): string {
      sodium.crypto_sign_detached(signatureScratch, asBuffer(message), secretKey);
      return signatureScratch.toString('base64');
    },
  };
}

export function ed25519Verify(
  publicKey: string,
  message: string | Uint8Array,
  signature: string,
): boolean {
  keyScratch.write(publicKey, 'hex');
  signatureScratch.write(signature, 'base64');
  return sodium.crypto_sign_verify_detached(signatureScratch, asBuffer(message), keyScratch);
}

export function ed25519IsPrimeOrder(publicKey: string): boolean {
  return sodium.crypto_core_ed25519_is_valid_point(Buffer.from(publicKey, 'hex'));
}

export function x25519PublicKey(secret: Uint8Array): Uint8Array {
  const publicKey = Buffer.alloc(sodium.crypto_scalarmult_BYTES);
  sodium.crypto_scalarmult_base(publicKey, asBuffer(secret));
  return publicKey;
}

export function x25519(secret: Uint8Array, peer: Uint8Array): Uint8Array {
  const shared = Buffer.alloc(sodium.crypto_scalarmult_BYTES);
  sodium.crypto_scalarmult(shared, asBuffer(secret), asBuffer(peer));
  return shared;
}

export function encrypt(
  key: Uint8Array,
  nonce: Uint8Array,
  plaintext: Uint8Array,
  aad: Uint8Array,
): Uint8Array {
  const ciphertext = Buffer.allocUnsafe(
    plaintext.length + sodium.crypto_aead_chacha20poly1305_ietf_ABYTES,
  );
  sodium.crypto_aead_chacha20poly1305_ietf_encrypt(
    ciphertext,
    asBuffer(plaintext),
    asBuffer(aad),
    null,
    asBuffer(nonce),
    asBuffer(key),
  );
  return ciphertext;
}

export function decrypt(
  key: Uint8Array,
  nonce: Uint8Array,
  ciphertext: Uint8Array,
  aad: Uint8Array,
): Uint8Array {
  const plaintext = Buffer.allocUnsafe(
    ciphertext.length - sodium.crypto_aead_chacha20poly1305_ietf_ABYTES,
  );
  sodium.crypto_aead_chacha20poly1305_ietf_decrypt(
    plaintext,
    null,
    asBuffer(ciphertext),
    asBuffer(aad),
    asBuffer(nonce),
    asBuffer(key),
  );
  return plaintext;
}

function asBuffer(data: string | Uint8Array): Buffer {
  if (typeof data === 'string') return Buffer.from(data);
  return Buffer.isBuffer(data) ? data : Buffer.from(data.buffer, data.byteOffset, data.length);
}
