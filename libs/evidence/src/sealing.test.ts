import { createHash, createPrivateKey, createPublicKey, diffieHellman } from 'node:crypto';
import { expect, test } from 'vitest';
import {
  EvidenceError,
  fromBase64,
  seal,
  sealingKeyFromSeed,
  sharedSecret,
  toBase64,
  toHex,
  unseal,
} from './index.ts';

const agent = sealingKeyFromSeed('01'.repeat(32));
const custody = sealingKeyFromSeed('02'.repeat(32));
const secret = sharedSecret(custody, agent.publicKey);

test('both sides derive the hash of the X25519 output and the ordered public keys', () => {
  const jwk = (hex: string) => Buffer.from(hex, 'hex').toString('base64url');
  const curve = { kty: 'OKP', crv: 'X25519' };
  const point = diffieHellman({
    privateKey: createPrivateKey({
      format: 'jwk',
      key: { ...curve, x: jwk(agent.publicKey), d: jwk(agent.secret) },
    }),
    publicKey: createPublicKey({ format: 'jwk', key: { ...curve, x: jwk(custody.publicKey) } }),
  });
  const keys = [agent, custody]
    .map((key) => Buffer.from(key.publicKey, 'hex'))
    .sort(Buffer.compare);
  const expected = createHash('sha256')
    .update(Buffer.concat([point, ...keys]))
    .digest('hex');
  expect(toHex(secret)).toBe(expected);
  expect(toHex(sharedSecret(agent, custody.publicKey))).toBe(expected);
});

test('a peer of low order, or a misspelt one, is refused', () => {
  expect(() => sharedSecret(custody, '00'.repeat(32))).toThrow('low order');
  expect(() => sharedSecret(custody, 'ab')).toThrow(EvidenceError);
});

test.each(['', 'token', '\uFEFFé😀\r\n'])('%j comes back exactly, under a fresh nonce', (text) => {
  const sealed = seal(secret, text, 'lease');
  expect(unseal(secret, sealed, 'lease')).toBe(text);
  expect(seal(secret, text, 'lease')).not.toBe(sealed);
});

test('another key or context, a changed byte or a cut is refused', () => {
  const sealed = seal(secret, 'token', 'lease');
  const otherSecret = sharedSecret(custody, custody.publicKey);
  expect(() => unseal(otherSecret, sealed, 'lease')).toThrow(EvidenceError);
  expect(() => unseal(secret, sealed, 'other')).toThrow(EvidenceError);
  const bytes = fromBase64(sealed);
  for (let at = 0; at < bytes.length; at++) {
    for (const altered of [bytes.with(at, bytes[at]! ^ 1), bytes.subarray(0, at)]) {
      expect(() => unseal(secret, toBase64(altered), 'lease')).toThrow(EvidenceError);
    }
  }
});
