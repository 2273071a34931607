import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../testing/index.ts';
import { SettingsFile } from './index.ts';

const SETTINGS = {
  trust_file: 'trust.json',
  key_file: 'key.pem',
  data_dir: 'index',
  shelf_dir: 'shelf',
  nats: { servers: ['nats://127.0.0.1:4222'], creds_file: 'nats.creds' },
  ops: { host: '127.0.0.1', port: 0 },
};

function load(text: string) {
  const dir = tempDir();
  writeFileSync(join(dir, 'settings.json'), text);
  return { dir, settings: new SettingsFile(join(dir, 'settings.json')) };
}

test('a file with a byte order mark and CRLF is read, and its paths are relative to it', () => {
  const { dir, settings } = load(
    `\ufeff${JSON.stringify(SETTINGS, null, 2).replaceAll('\n', '\r\n')}\r\n`,
  );
  expect(settings.common).toEqual(SETTINGS);
  expect(settings.path('index')).toBe(join(dir, 'index'));
});

test('a mistake names the file and the field', () => {
  const mistake = (message: RegExp) =>
    expect.objectContaining({ name: 'SettingsError', message: expect.stringMatching(message) });
  expect(() => load(JSON.stringify({ ...SETTINGS, ops: { host: '', port: -1 } }))).toThrow(
    mistake(/settings\.json: ops\.port/),
  );
  expect(() => load(JSON.stringify(SETTINGS)).settings.read('key.pem', String)).toThrow(
    mistake(/key\.pem: ENOENT/),
  );
});
