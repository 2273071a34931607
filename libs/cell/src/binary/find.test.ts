import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { pickMirror } from './debian.ts';
import { findNatsServer } from './find.ts';
import { RELEASE_NAME, fetchRelease } from './release.ts';

const ARCHIVE = `${RELEASE_NAME}.tar.gz`;
let root, server, served, requests, cached;

function fakeServerIn(folder, version) {
  const dir = join(root, folder);
  mkdirSync(dir);
  const script = `#!/bin/sh\necho 'nats-server: v${version}'\n`;
  writeFileSync(join(dir, 'nats-server'), script, { mode: 0o755 });
  return dir;
}

function publishRelease(version) {
  fakeServerIn(RELEASE_NAME, version);
  const archive = execFileSync('tar', ['-czf', '-', RELEASE_NAME], { cwd: root });
  served.set(`/${ARCHIVE}`, archive);
  served.set('/SHA256SUMS', `${'0'.repeat(64)}  x.zip\n${hash('sha256', archive)}  ${ARCHIVE}\n`);
}

const find = (PATH = '') =>
  findNatsServer({
    env: { PATH, XDG_CACHE_HOME: join(root, 'cache') },
    download: (workDir) => fetchRelease(workDir, `http://127.0.0.1:${server.address().port}`),
  });

beforeEach(async () => {
  root = mkdtempSync(join(tmpdir(), 'aegis find '));
  cached = join(root, 'cache/aegis/nats-server');
  served = new Map();
  requests = 0;
  server = createServer(({ url }, response) => {
    requests++;
    response.writeHead(served.has(url) ? 200 : 404).end(served.get(url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
});

afterEach(() => {
  server.close();
  rmSync(root, { recursive: true });
});

test('takes the first server on PATH that is recent enough', async () => {
  const dirs = [fakeServerIn('a', '2.9.10'), root, fakeServerIn('b', '2.14.0')];
  expect(await find(dirs.join(':'))).toBe(join(root, 'b/nats-server'));
  expect(requests).toBe(0);
});

test('fetches the release once, then uses the cached copy', async () => {
  publishRelease('2.14.5');
  expect(await find(fakeServerIn('old', '2.12.1'))).toBe(cached);
  served.clear();
  expect(await find()).toBe(cached);
});

test('caches nothing that fails its checksum', async () => {
  publishRelease('2.14.5');
  served.set(`/${ARCHIVE}`, Buffer.concat([served.get(`/${ARCHIVE}`), Buffer.of(0)]));
  await expect(find()).rejects.toMatchObject({
    code: 'nats_unavailable',
    message: expect.stringContaining('SHA256SUMS'),
  });
  expect(existsSync(cached)).toBe(false);
});

test('refuses a download that is too old', async () => {
  publishRelease('2.12.0');
  await expect(find()).rejects.toThrow(/too old/);
});

test('says what to do when the release is missing', async () => {
  await expect(find()).rejects.toThrow(/answered 404\nPut nats-server 2.14 or later on PATH/);
});

test("picks Debian's archive among a machine's sources", () => {
  const targets = [
    'stable https://vendor.example/deb/',
    'bookworm-security http://mirror.example/debian-security/',
    'bookworm http://mirror.example/debian/',
  ];
  expect(pickMirror(targets.join('\n'))).toBe('http://mirror.example/debian/');
  expect(() => pickMirror('')).toThrow(/no Debian mirror/);
});
