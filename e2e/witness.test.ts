import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cellStatus, exportCopy, restoreLedger, witnessPaths } from '@aegis/cell';
import { SettingsFile } from '@aegis/ledger';
import { checkToken } from '@aegis/sdk';
import { connect, credsAuthenticator } from '@nats-io/transport-node';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, ROOT, TestCell } from './support/cell.ts';
import { cliJson, runCli } from './support/cli.ts';
import { TestWitness } from './support/witness.ts';

const cell = new TestCell();
const home = fs.mkdtempSync(join(tmpdir(), 'aegis-witness-'));
const at = (...names: string[]) => join(home, ...names);
const witness = new TestWitness(at('witness'), cell);
const twin = new TestWitness(at('twin'), cell);
const store = join(cell.paths.natsDir, 'store');
const trust = ['--trust', cell.paths.trustFile];
const held = [
  '--checkpoint',
  at('witness/checkpoint.txt'),
  '--witness',
  at('witness/witness.vkey'),
];

const aegis = (code: number, ...args: string[]) =>
  cliJson<Record<string, never>>(cell, code, ...args);
const set = (value: number) =>
  cell.admin.ask({
    action: 'deploy',
    resource: 'dev/web',
    changes: [{ set: 'dev/web', document: value }],
  });

// Each command runs once as a process, which is costly, and otherwise as the function behind it.
const exportTo = (name: string, { dir }: TestWitness) =>
  exportCopy(witnessPaths(dir), cell.trust, at(name), {});
const restoreFrom = (from: string) => restoreLedger(cell.paths.dir, from);

async function messages() {
  const all = [];
  for await (const { bytes, ...rest } of cell.admin.evidence.ledger())
    all.push({ ...rest, bytes: Buffer.from(bytes).toString('base64') });
  return all;
}

/** On the subject of a lens that is not running. */
async function publishInvalid(...bodies: Uint8Array[]) {
  const settings = new SettingsFile(join(cell.paths.serviceDir('lens-swarm'), 'settings.json'));
  const { servers, creds_file } = settings.common.nats;
  const creds = settings.read(creds_file, (text) => Buffer.from(text));
  const nats = await connect({ servers, authenticator: credsAuthenticator(creds) });
  for (const body of bodies)
    await nats.request('aegis.ledger.lens-swarm', body, { timeout: 10_000 });
  await nats.close();
}

beforeAll(async () => {
  await cell.up();
  await aegis(0, 'auditor', 'add', 'auditor');
  await publishInvalid(
    Uint8Array.of(0xff, 0, 10),
    new Uint8Array(0),
    new Uint8Array(2 ** 20 - 1024),
  );
  await witness.start('--name', 'audit.example/w1');
});

afterAll(async () => {
  await Promise.all([witness.stop(), twin.stop()]);
  await cell.remove();
  fs.rmSync(home, { recursive: true });
});

test('a witness cosigns what it has stored, and its copy is an export that verifies', async () => {
  expect((await set(1)).outcome).toBe('permitted');
  const { verifier_key } = await witness.caughtUp();
  expect(await aegis(0, 'witness', 'status', witness.dir)).toMatchObject({
    state: 'following',
    invalid_messages: 3,
  });
  expect((await witness.get('/key')).body).toBe(`${verifier_key}\n`);
  expect((await witness.get('/checkpoint')).body).toContain('— audit.example/w1 ');
  expect((await witness.get('/readyz')).status).toBe(200);
  expect((await witness.get('/metrics')).body).toContain('aegis_witness_alarm 0');

  await aegis(0, 'witness', 'export', witness.dir, '-o', at('early.jsonl'));
  await aegis(0, 'verify', at('early.jsonl'), ...trust, '--witness', verifier_key);
  await aegis(0, 'audit', at('early.jsonl'), ...trust);
});

test('a folder that is in use, or holds other things, is refused', async () => {
  expect((await aegis(4, 'witness', 'run', witness.dir)).error).toMatchObject({
    code: 'already_running',
  });
  expect((await aegis(2, 'witness', 'run', cell.paths.dir)).error).toMatchObject({
    code: 'not_a_witness',
  });
  await aegis(2, 'witness', 'export', witness.dir, '-o', at('witness/witness.key'));
});

test('it goes on after kill -9 and a torn write, and across rotations', async () => {
  process.kill((await witness.status()).pid!, 'SIGKILL');
  expect(await witness.exited()).toBe(4);
  fs.appendFileSync(at('witness/copy/ledger.jsonl'), '{"sequence":9999,"wri');
  fs.appendFileSync(at('witness/copy/tree.bin'), 'torn');
  const before = await witness.until({ state: 'stopped' });
  await cell.admin.controls.rotate('capture');
  await witness.start();
  await aegis(0, 'rotate', 'signer-aegis');
  await set(2);

  const after = await witness.caughtUp();
  expect(witness.log[0]).toMatchObject({ msg: 'started', messages: before.messages });
  expect(after).toMatchObject({ state: 'following', verifier_key: before.verifier_key });
  expect(after.log_key).not.toBe(before.log_key);
  await exportTo('rotated.jsonl', witness);
});

test('a lost cell is restored from the copy, and the witness goes on', async () => {
  const lease = await cell.admin.ask({
    action: 'read',
    resource: 'dev/db',
    credential: 'demo-token',
  });
  expect(await checkToken(cell.url, lease.credential!)).toMatchObject({ active: true });
  const { hash } = await cell.admin.state();
  const before = await messages();
  await witness.caughtUp();
  const restore = ['restore', '--yes', '--from'];
  const refusal = async (from: string) => (await aegis(1, ...restore, from)).error;
  expect(await refusal(witness.dir)).toMatchObject({
    message: expect.stringContaining('is running'),
  });
  await cell.down();
  await witness.until({ state: 'unreachable', alarm: undefined });
  await expect(restoreFrom(witness.dir)).rejects.toMatchObject({
    code: 'not_restorable',
    message: expect.stringContaining('still has a ledger'),
  });

  fs.rmSync(store, { recursive: true });
  const early = fs.readFileSync(at('early.jsonl'), 'utf8');
  fs.writeFileSync(at('altered.jsonl'), early.replace('dev/web', 'dev/wab'));
  expect(await refusal(at('altered.jsonl'))).toMatchObject({
    message: expect.stringMatching(/fails the \w+ check: message \d+/),
  });
  fs.writeFileSync(at('cut.jsonl'), early.slice(0, early.lastIndexOf('{"checkpoint"')));
  await expect(restoreFrom(at('cut.jsonl'))).rejects.toThrow('tail is missing');
  await expect(restoreFrom(at('early.jsonl'))).rejects.toThrow('retired key');
  const shelf = join(cell.paths.serviceDir('capture'), 'shelf');
  fs.renameSync(shelf, at('shelf'));
  await expect(restoreFrom(witness.dir)).rejects.toThrow('lacks the key in force for capture');
  fs.renameSync(at('shelf'), shelf);

  // Killed while it waits for the rest of its input, with its own NATS server running.
  const argv = [join(ROOT, 'dist/aegis.js'), '--dir', cell.paths.dir, ...restore, '-'];
  const killed = spawn(process.execPath, argv);
  killed.stdin.on('error', () => undefined).write(early.slice(0, early.length / 2));
  await eventually(() =>
    expect(
      fs.readdirSync(join(cell.paths.natsDir, 'restoring'), { recursive: true }).join(),
    ).toContain('LEDGER'),
  );
  killed.kill('SIGKILL');
  await once(killed, 'close');
  expect(fs.existsSync(store)).toBe(false);

  const { messages: stored } = await witness.status();
  expect(await aegis(0, ...restore, witness.dir)).toMatchObject({
    messages: stored,
    attachments_kept: false,
  });
  await cell.up();
  expect((await messages()).slice(0, before.length)).toEqual(before);
  expect((await cell.admin.state()).hash).toBe(hash);
  expect((await cellStatus(cell.paths.dir))?.frozen).toBe(true);
  expect((await set(6)).outcome).toBe('denied');
  expect(await checkToken(cell.url, lease.credential!)).toMatchObject({ active: false });
  await aegis(0, 'unfreeze');
  for (let value = 7; value < 12; value++) expect((await set(value)).outcome).toBe('permitted');

  expect(await witness.caughtUp()).toMatchObject({ state: 'following', restores: 1 });
  expect(await witness.stop()).toBe(0);
  await aegis(0, 'audit', ...held);
});

test('a cut made while the witness was down raises an alarm that lasts', async () => {
  await cell.down();
  fs.cpSync(witness.dir, twin.dir, { recursive: true });
  const ledger = fs
    .readdirSync(store, { recursive: true })
    .find((path) => path.toString().endsWith('/LEDGER'));
  fs.rmSync(join(store, ledger as string), { recursive: true });
  expect(await restoreFrom(at('rotated.jsonl'))).toMatchObject({ attachmentsKept: true });
  await cell.up();
  const { cosigned } = await witness.status();

  await witness.start();
  await witness.until({
    state: 'alarm',
    alarm: { cause: 'cut', theirs: { messages: expect.any(Number) } },
  });
  expect(await witness.get('/readyz')).toMatchObject({
    status: 503,
    body: expect.stringContaining('cut: '),
  });
  expect((await witness.get('/metrics')).body).toContain('aegis_witness_alarm 1');
  await witness.stop();
  expect(witness.log).toContainEqual(expect.objectContaining({ level: 'error', alarm: 'cut' }));
  expect(await runCli(cell, ['witness', 'status', witness.dir])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('ALARM  cut: '),
  });
  expect(await witness.status()).toMatchObject({ cosigned });
});

test('once the cut ledger has regrown it is a fork, and both versions are kept', async () => {
  const { messages: stored, cosigned } = await twin.status();
  await publishInvalid(...Array.from({ length: stored }, () => Uint8Array.of(1)));
  await twin.start();
  const common = fs.readFileSync(at('rotated.jsonl'), 'utf8').match(/^\{"sequence"/gm)!.length;
  const alarm = { cause: 'fork', theirs: { first_difference: common + 1 } };
  await twin.until({ state: 'alarm', cosigned, alarm });

  await exportTo('ours.jsonl', twin);
  await aegis(0, 'witness', 'export', twin.dir, '--theirs', '-o', at('theirs.jsonl'));
  await aegis(0, 'verify', at('ours.jsonl'), ...trust, ...held);
  await aegis(0, 'verify', at('theirs.jsonl'), ...trust);
  expect(JSON.stringify(await aegis(1, 'verify', at('theirs.jsonl'), ...trust, ...held))).toContain(
    'forked',
  );

  await twin.stop();
  await aegis(0, 'witness', 'clear', twin.dir);
  await twin.start();
  await twin.until({ state: 'alarm', cosigned, cleared_alarms: 1 });
});
