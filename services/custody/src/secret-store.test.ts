import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { generateSigningKey, randomHex } from '@aegis/evidence';
import { secretVersion } from '@aegis/protocol';
import { expect, test } from 'vitest';
import { tempDir } from '../../../libs/ledger/testing/index.ts';
import { SecretStore } from './secret-store.ts';

test("a secret lies in a private file that only custody's key opens", () => {
  const [dir, key] = [join(tempDir(), 'secrets'), generateSigningKey()];
  const storeUnder = (current) => new SecretStore(dir, { current, all: () => [current] });
  const value = `\ufeff${randomHex(16)}\r\n`;
  const salted = randomHex(32) + value;
  const version = secretVersion('db', salted);
  storeUnder(key).save('db', salted);

  const files = readdirSync(dir).map((name) => join(dir, name));
  expect([dir, ...files].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  const stored = readFileSync(files[0], 'utf8');
  for (const encoding of ['utf8', 'base64', 'hex'] as const)
    expect(Buffer.from(stored, encoding).includes(value.trim())).toBe(false);
  expect(storeUnder(key).read('db', version)).toBe(value);
  const stranger = generateSigningKey();
  expect(storeUnder(stranger).read('db', version)).toBeUndefined();
  expect(storeUnder({ ...stranger, publicKey: key.publicKey }).read('db', version)).toBeUndefined();
});
