import { spawn, type ChildProcess } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatCosignerKey, MerkleTree, peekCheckpoint } from '@aegis/evidence';
import { LedgerVerifier } from '@aegis/verifier/export';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fetchDebianPackage } from '../libs/cell/src/binary/debian.ts';
import { assignPorts } from '../libs/cell/src/ports.ts';
import { addCheckpoint } from '../services/witness/src/peer.ts';
import { eventually, ROOT, run, TestCell } from './support/cell.ts';
import { cliJson } from './support/cli.ts';
import { TestWitness } from './support/witness.ts';

// Not trixie's litetlog 0.4.3: that build panics when it stores a checkpoint.
const CACHE = join(ROOT, '.cache/torchwood');
const BIN = join(CACHE, 'unpacked/usr/bin');
const NAME = 'peer.example/lite';

const cell = new TestCell();
const home = fs.mkdtempSync(join(tmpdir(), 'aegis-peer-'));
const at = (name: string) => join(home, name);
const witness = new TestWitness(at('witness'), cell);
const children: ChildProcess[] = [];
let peerUrl: string;
let peerKey: string;

const witnessctl = (verb: string, ...args: string[]) =>
  run(join(BIN, 'witnessctl'), [verb, '-db', at('lite.db'), ...args]);
const seenByPeer = async () => JSON.parse((await witnessctl('list-logs')).stdout).size;
const release = () => cell.admin.ask({ action: 'deploy', resource: 'dev/web' });

/** The exit code of a verification that requires both witnesses' cosignatures. */
async function expectVerified(code: number, file: string) {
  await cliJson(cell, 0, 'witness', 'export', witness.dir, '-o', at('ledger.jsonl'));
  const held = [
    '--checkpoint',
    file,
    '--witness',
    peerKey,
    '--witness',
    at('witness/witness.vkey'),
  ];
  await cliJson(cell, code, 'verify', at('ledger.jsonl'), '--trust', cell.paths.trustFile, ...held);
}

function hold(name: string) {
  fs.copyFileSync(at(`witness/${name}`), at('held.txt'));
  return at('held.txt');
}

beforeAll(async () => {
  if (!fs.existsSync(join(BIN, 'witnessctl'))) {
    fs.mkdirSync(CACHE, { recursive: true });
    await fetchDebianPackage(CACHE, { suite: 'forky', package: 'torchwood', path: 'usr/bin' });
  }
  // litewitness signs through an ssh-agent, so it gets one of its own.
  await run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', at('key')]);
  children.push(spawn('ssh-agent', ['-D', '-a', at('agent')], { stdio: 'ignore' }));
  await eventually(() =>
    run('ssh-add', [at('key')], { env: { ...process.env, SSH_AUTH_SOCK: at('agent') } }),
  );
  const blob = Buffer.from(fs.readFileSync(at('key.pub'), 'utf8').split(' ')[1]!, 'base64');
  const fingerprint = createHash('sha256').update(blob).digest('base64').replace(/=+$/, '');
  peerKey = formatCosignerKey({ name: NAME, publicKey: blob.subarray(-32).toString('hex') });
  const listen = `127.0.0.1:${(await assignPorts(home, ['lite'])).lite}`;
  peerUrl = `http://${listen}`;
  const flags = {
    db: at('lite.db'),
    name: NAME,
    key: `SHA256:${fingerprint}`,
    'ssh-agent': at('agent'),
    listen,
  };
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  children.push(spawn(join(BIN, 'litewitness'), args, { stdio: 'ignore' }));
  await eventually(() => fetch(peerUrl));

  await cell.up();
  await cliJson(cell, 0, 'auditor', 'add', 'auditor');
  await witness.start('--peer', `${peerKey}@${peerUrl}`);
});

afterAll(async () => {
  await witness.stop();
  await Promise.all(children.map((child) => child.kill() && once(child, 'close')));
  await cell.remove();
  fs.rmSync(home, { recursive: true });
});

test('litewitness cosigns once it knows the cell, and the verifier can require that', async () => {
  const { origin, log_key } = await witness.caughtUp();
  await witness.until({ peers: [{ problem: expect.stringMatching(/^HTTP 404/) }] });
  await expectVerified(1, hold('checkpoint.txt'));

  await witnessctl('add-log', '-origin', origin);
  await witnessctl('add-key', '-origin', origin, '-key', log_key);
  await expectVerified(0, await eventually(() => hold('unanimous.txt')));
});

test('it accepts each consistency proof as the ledger grows, also after a restart', async () => {
  for (let round = 0; round < 4; round++) {
    const before = await seenByPeer();
    if (round === 2) await witness.stop();
    await release();
    if (round === 2) await witness.start('--peer', `${peerKey}@${peerUrl}`);
    const { cosigned } = await witness.caughtUp();
    expect(cosigned).toBeGreaterThan(before);
    expect(await seenByPeer()).toBeGreaterThanOrEqual(cosigned);
  }
  await expectVerified(0, hold('checkpoint.txt'));
});

test("after a rotation it needs the cell's new key, and its last cosignature is kept", async () => {
  await cell.admin.controls.rotate('signer-aegis');
  await release();
  const { origin, log_key } = await witness.caughtUp();
  await witness.until({ peers: [{ problem: expect.stringContaining('present key') }] });
  await expectVerified(0, hold('unanimous.txt'));

  await witnessctl('add-key', '-origin', origin, '-key', log_key);
  await eventually(async () => expect((await witness.get('/checkpoint')).body).toContain(NAME));
  await expectVerified(0, hold('checkpoint.txt'));
});

test('it refuses a wrong proof, and takes the right one', async () => {
  await witness.stop();
  await release();
  const verifier = new LedgerVerifier(cell.trust);
  const readings = [];
  for await (const message of cell.admin.evidence.ledger()) readings.push(verifier.read(message));
  const { note } = readings.findLast(({ checkpoint }) => checkpoint)!.checkpoint!;
  const { size } = peekCheckpoint(note);
  const oldSize = await seenByPeer();
  const leaves = readings.slice(0, size).map(({ leaf }) => leaf);
  const path = new MerkleTree(leaves).consistencyPath(oldSize);
  const submit = async (proof: string[]) =>
    (await addCheckpoint(peerUrl, oldSize, proof, note, new AbortController().signal)).status;

  expect(await submit(path.with(0, '0'.repeat(64)))).toBe(422);
  expect(await submit(path.slice(1))).toBe(422);
  expect(await seenByPeer()).toBe(oldSize);
  expect(await submit(path)).toBe(200);
  expect(await seenByPeer()).toBe(size);
});
