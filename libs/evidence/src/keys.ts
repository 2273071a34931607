import { ed25519IsPrimeOrder, ed25519Signer, ed25519Verify } from '#primitives';
import { fromHex, isHex32, isSignature } from './encoding.ts';
import { randomHex } from './random.ts';
import { expectHex32 } from './shape.ts';

/** An Ed25519 key. `seed` is the secret. */
export interface SigningKey {
  publicKey: string;
  seed: string;
  sign(message: string | Uint8Array): string;
}

export function generateSigningKey(): SigningKey {
  return signingKeyFromSeed(randomHex(32));
}

export function signingKeyFromSeed(seedHex: string): SigningKey {
  expectHex32(seedHex, 'a seed');
  return { ...ed25519Signer(fromHex(seedHex)), seed: seedHex };
}

/** Never throws: a misspelt key or signature is a signature that does not verify. */
export function verifySignature(
  publicKey: string,
  message: string | Uint8Array,
  signature: string,
): boolean {
  return (
    isHex32(publicKey) && isSignature(signature) && ed25519Verify(publicKey, message, signature)
  );
}

/**
 * Whether a key is fit to register: a point of prime order, as every honestly made key is.
 * Otherwise one secret could stand behind several public keys.
 */
export function isUsablePublicKey(hex: string): boolean {
  return isHex32(hex) && ed25519IsPrimeOrder(hex);
}
