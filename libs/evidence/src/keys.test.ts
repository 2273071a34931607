import { generateKeyPairSync, sign, type KeyObject } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import {
  generateSigningKey,
  isUsablePublicKey,
  privateKeyFromPem,
  privateKeyToPem,
  publicKeyFromPem,
  publicKeyToPem,
  signingKeyFromSeed,
  verifySignature,
} from './index.ts';

test('verifySignature takes one spelling, and never throws', () => {
  const { publicKey, sign } = signingKeyFromSeed('01'.repeat(32));
  const signature = sign('message');
  expect(verifySignature(publicKey, 'message', signature)).toBe(true);
  expect(verifySignature(publicKey, 'other', signature)).toBe(false);
  expect(verifySignature(generateSigningKey().publicKey, 'message', signature)).toBe(false);

  const strayBits = `${signature.slice(0, 85)}${String.fromCharCode(signature.charCodeAt(85) + 1)}==`;
  expect(Buffer.from(strayBits, 'base64')).toEqual(Buffer.from(signature, 'base64'));
  for (const misspelt of [strayBits, '', signature.slice(0, 86), `${signature}\n`, null]) {
    expect(verifySignature(publicKey, 'message', misspelt as string)).toBe(false);
  }
  for (const misspelt of [publicKey.toUpperCase(), '', `${publicKey}00`, undefined]) {
    expect(verifySignature(misspelt as string, 'message', signature)).toBe(false);
    expect(isUsablePublicKey(misspelt as string)).toBe(false);
  }
  expect(isUsablePublicKey(publicKey)).toBe(true);
  expect(() => signingKeyFromSeed('01')).toThrow('64 lowercase hex digits');
});

describe('PEM', () => {
  const pem = (key: KeyObject, options = {}) =>
    key.export({
      format: 'pem',
      type: key.type === 'public' ? 'spki' : 'pkcs8',
      ...options,
    }) as string;
  const openssl = generateKeyPairSync('ed25519');
  const [privatePem, publicPem] = [pem(openssl.privateKey), pem(openssl.publicKey)];
  const key = privateKeyFromPem(privatePem);

  test('is what OpenSSL writes', () => {
    expect(privateKeyToPem(key)).toBe(privatePem);
    expect(publicKeyToPem(key.publicKey)).toBe(publicPem);
    expect(key.sign('m')).toBe(sign(null, Buffer.from('m'), openssl.privateKey).toString('base64'));
  });

  test.each<(text: string) => string>([
    (text) => `\uFEFF${text}`,
    (text) => text.replaceAll('\n', '\r\n'),
    (text) => `\n\n${text.replaceAll('\n', ' \n\n  ')}`,
    (text) => `The cell's key\n${text.trim()}`,
  ])('reads the same as an editor saves it (case %#)', (save) => {
    expect(privateKeyFromPem(save(privatePem)).seed).toBe(key.seed);
    expect(publicKeyFromPem(save(publicPem))).toBe(key.publicKey);
  });

  const rsa = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const ec = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  test.each([
    ['found a public key', publicPem],
    ['an RSA key', pem(rsa.privateKey)],
    ['an RSA key', pem(rsa.privateKey, { type: 'pkcs1' })],
    ['an EC key', pem(ec.privateKey)],
    ['an X25519 key', pem(generateKeyPairSync('x25519').privateKey)],
    ['an Ed448 key', pem(generateKeyPairSync('ed448').privateKey)],
    ['encrypted', pem(openssl.privateKey, { cipher: 'aes-256-cbc', passphrase: 'test' })],
    ['more than one', privatePem + privatePem],
    ['no END line', privatePem.slice(0, 60)],
    ['not base64', privatePem.replace('MC4', '!C4')],
    ['damaged', privatePem.replace('MC4C', '')],
    ['UTF-16', Buffer.from(privatePem, 'utf16le').toString()],
    ['no BEGIN line', ''],
  ])('as a private key, names the fault: %s', (cause, text) => {
    expect(() => privateKeyFromPem(text)).toThrow(cause);
  });

  test.each([
    ['found a private key', privatePem],
    ['an EC key', pem(ec.publicKey)],
    ['OpenSSH', 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 admin'],
    ['weak', publicKeyToPem('00'.repeat(32))],
  ])('as a public key, names the fault: %s', (cause, text) => {
    expect(() => publicKeyFromPem(text)).toThrow(cause);
  });
});
