import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseTrust, privateKeyFromPem } from '@aegis/evidence';
import { STARTER_POLICY } from '@aegis/policy';
import { SERVICES } from '@aegis/protocol';
import { connect, credsAuthenticator } from '@nats-io/transport-node';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { bundle } from '../../../tools/bundle.mjs';
import { cellPaths, cellStatus, startCell, stopCell } from './index.ts';
import { identify, isAlive } from './supervisor/process.ts';

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });
const PATIENTLY = { timeout: 20_000 };

const root = fs.mkdtempSync(join(tmpdir(), 'aegis-test-'));
const distDir = join(root, 'dist');
let dir, paths;

const testing = (name) => fileURLToPath(new URL(`../testing/${name}`, import.meta.url));
const read = (file) => fs.readFileSync(file, 'utf8');
const start = () => startCell(dir, { distDir });
const statusOf = async (name) => (await cellStatus(dir)).services.find((s) => s.name === name);
const processes = async () => (await cellStatus(dir)).services.map(({ pid }) => identify(pid));
const tell = (service, file, text = '') =>
  fs.writeFileSync(join(paths.serviceDir(service), file), text);

/** Runs a supervisor in its own process, until it prints a line that matches. */
async function host(until = /^(ready|already_running)$/) {
  const child = spawn(process.execPath, [join(root, 'host.mjs'), dir, distDir]);
  const exited = once(child, 'exit');
  for await (const line of createInterface(child.stdout)) {
    if (until.test(line)) return { child, line, exited };
  }
  throw new Error(`the host ended without printing ${until}`);
}

/** Reads the ledger as a service would: with nothing but its settings. */
async function ledgerAsSeenBy(service) {
  const { nats } = JSON.parse(read(join(paths.serviceDir(service), 'settings.json')));
  const creds = fs.readFileSync(join(paths.serviceDir(service), nats.creds_file));
  const nc = await connect({ servers: nats.servers, authenticator: credsAuthenticator(creds) });
  const { state } = (await nc.request('ledger.api.STREAM.INFO.LEDGER')).json();
  const { message } = (await nc.request('ledger.api.STREAM.MSG.GET.LEDGER', '{"seq":1}')).json();
  await nc.close();
  return { length: state.messages, subject: message.subject, genesis: atob(message.data) };
}

beforeAll(async () => {
  for (const name of SERVICES) {
    fs.cpSync(testing('stand-in-service.cjs'), join(distDir, 'services', `${name}.js`));
  }
  await bundle({ entryPoints: [testing('host.ts')], outfile: join(root, 'host.mjs') });
  fs.symlinkSync(join(process.cwd(), 'node_modules'), join(root, 'node_modules'));
});
beforeEach(() => {
  dir = join(fs.mkdtempSync(join(root, 'cell-')), `a "long" $path é ${'x'.repeat(150)}`, '.aegis');
  paths = cellPaths(dir);
});
afterEach(() => stopCell(dir));
afterAll(() => fs.rmSync(root, { recursive: true }));

test('creates a cell, stops it in order, and starts the same one again', async () => {
  const cell = await start();
  const status = await cellStatus(dir);
  expect(status).toMatchObject({ url: cell.url, revision: 3 });
  expect(status.services).toEqual(
    ['nats', ...SERVICES].map((name) => ({
      name,
      pid: expect.any(Number),
      ready: true,
      restarts: 0,
    })),
  );
  const opsUrl = (service) => {
    const { ops } = JSON.parse(read(join(paths.serviceDir(service), 'settings.json')));
    return `http://${ops.host}:${ops.port}`;
  };
  expect(JSON.parse(read(paths.connectionFile))).toEqual({
    url: cell.url,
    stop_urls: { signer: opsUrl('signer-aegis'), custody: opsUrl('custody') },
  });
  expect(read(paths.policyFile)).toBe(STARTER_POLICY);
  expect(read(join(dir, '.gitignore'))).toBe('*\n');
  for (const path of ['', ...fs.readdirSync(dir, { recursive: true })]) {
    if (/^$|\.(key|pem|creds|nk)$|seeds/.test(path)) {
      expect(fs.statSync(join(dir, path)).mode & 0o077, path).toBe(0);
    }
  }
  const ledger = await ledgerAsSeenBy('quorum');
  expect(ledger).toMatchObject({ length: 1, subject: 'aegis.ledger.signer-aegis' });
  expect(ledger.genesis).toContain(privateKeyFromPem(read(paths.keyFile('admin'))).publicKey);
  expect(ledger.genesis).toContain(parseTrust(JSON.parse(read(cell.trustFile))).cell);

  const running = await processes();
  await cell.stop();
  expect(running.filter(isAlive)).toEqual([]);
  expect(read(paths.logFile('quorum'))).toContain('drained while NATS was up');
  expect([await cellStatus(dir), await stopCell(dir)]).toEqual([undefined, false]);

  expect((await start()).url).toBe(cell.url);
  expect(await ledgerAsSeenBy('quorum')).toEqual(ledger);
});

test('moves off a port that another program has taken', async () => {
  await (await start()).stop();
  const { nats } = JSON.parse(read(join(paths.runDir, 'ports.json')));
  const squatter = createServer().listen(nats, '127.0.0.1');
  await start().finally(() => squatter.close());
  expect((await ledgerAsSeenBy('custody')).length).toBe(1);
});

test('restarts what dies, but not what refuses to run', async () => {
  await start();
  for (const name of ['nats', 'quorum']) {
    const { pid } = await statusOf(name);
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => statusOf(name), PATIENTLY).toMatchObject({ ready: true, restarts: 1 });
    expect((await statusOf(name)).pid).not.toBe(pid);
  }

  tell('custody', 'refuse', 'the ledger was cut');
  process.kill((await statusOf('custody')).pid, 'SIGKILL');
  const refused = { pid: null, ready: false, reason: 'the ledger was cut', restarts: 1 };
  await expect.poll(() => statusOf('custody'), PATIENTLY).toMatchObject(refused);
  await new Promise((resolve) => setTimeout(resolve, 600));
  expect(await statusOf('custody')).toMatchObject(refused);

  await stopCell(dir);
  await expect(start()).rejects.toMatchObject({
    code: 'start_failed',
    message: expect.stringContaining('custody did not start: the ledger was cut'),
  });
  expect(await stopCell(dir)).toBe(false);
});

test('refuses to run once the ledger is gone, and keeps its keys', async () => {
  await (await start()).stop();
  const key = read(paths.keyFile('admin'));
  for (const lost of [join(paths.natsDir, 'store'), paths.natsDir]) {
    fs.rmSync(lost, { recursive: true });
    await expect(start()).rejects.toMatchObject({ code: 'ledger_lost' });
  }
  expect(read(paths.keyFile('admin'))).toBe(key);
});

test('leaves an unrelated folder as it was', async () => {
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(paths.policyFile, 'mine');
  const { mode } = fs.statSync(dir);
  await expect(start()).rejects.toMatchObject({ code: 'not_a_cell' });
  await expect(startCell(paths.policyFile, { distDir })).rejects.toThrow(/is a file/);
  expect(await stopCell(dir)).toBe(false);
  expect([fs.readdirSync(dir), read(paths.policyFile)]).toEqual([['policy.yaml'], 'mine']);
  expect(fs.statSync(dir).mode).toBe(mode);
});

test('of several first starts at once, one runs the cell', async () => {
  const hosts = await Promise.all([host(), host(), host()]);
  const lines = hosts.map(({ line }) => line);
  expect(lines.toSorted()).toEqual(['already_running', 'already_running', 'ready']);
  const running = [...(await processes()), identify(hosts[lines.indexOf('ready')].child.pid)];
  expect(await stopCell(dir)).toBe(true);
  expect(running.filter(isAlive)).toEqual([]);
});

test.each([/^Creating/, /^Starting NATS/, /^Starting \d/])(
  'a first start killed at %s can be run again',
  async (step) => {
    const { child, exited } = await host(step);
    child.kill('SIGKILL');
    await exited;
    const { trustFile } = await start();
    const { length, genesis } = await ledgerAsSeenBy('capture');
    expect(length).toBe(1);
    expect(genesis).toContain(parseTrust(JSON.parse(read(trustFile))).cell);
  },
);

test('after kill -9 of the supervisor, stopping and starting each clear what it left', async () => {
  await (await start()).stop();
  tell('quorum', 'linger');
  for (const recover of [() => stopCell(dir), start]) {
    const { child, exited } = await host();
    const orphans = await processes();
    child.kill('SIGKILL');
    await exited;
    expect(await cellStatus(dir)).toBeUndefined();
    expect(orphans.filter(isAlive)).not.toEqual([]);
    expect(await recover()).toBeTruthy();
    expect(orphans.filter(isAlive)).toEqual([]);
  }
});

test.each([
  ['SIGINT', (child) => child.kill('SIGINT')],
  ['the deletion of its folder', () => fs.renameSync(dir, `${dir}.trash`)],
])('%s stops everything', async (_, cause) => {
  const { child, exited } = await host();
  const running = await processes();
  cause(child);
  expect(await exited).toEqual([0, null]);
  expect(running.filter(isAlive)).toEqual([]);
});
