import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cosignCheckpoint, generateSigningKey } from '@aegis/evidence';
import { encodeFrames, ENVELOPE_HEADER, noticeFrame, type Notice } from '@aegis/protocol';
import { TestCell } from '@aegis/protocol/testing';
import { connect } from '@aegis/sdk';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkpointOf, seal } from '../../../e2e/support/audit-kit.ts';
import type { Settings } from './settings.ts';
import { Witness } from './witness.ts';

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** A sealed ledger behind a stand-in for capture, which a test can make misbehave. */
async function scene() {
  const cell = new TestCell();
  seal(cell);
  const door: { says?: Notice } = {};
  const { server, url } = await serve((request, response) => {
    const { requests } = JSON.parse(request.headers[ENVELOPE_HEADER] as string);
    const asked = JSON.parse(requests[0]);
    const end = (notice: Notice) => void response.end(encodeFrames([noticeFrame(notice)]));
    const timer = setInterval(() => {
      if (response.writableEnded) return;
      if (door.says) return void response.write(encodeFrames([noticeFrame(door.says)]));
      if (asked.after > cell.messages.length)
        return end({ error: { code: 'ledger_shorter', message: 'it ends earlier' } });
      response.write(encodeFrames(cell.messages.slice(asked.after)));
      asked.after = cell.messages.length;
      if (!asked.follow) end({ end: true });
    }, 10);
    response.on('close', () => clearInterval(timer));
  });

  const dir = fs.mkdtempSync(join(tmpdir(), 'aegis-witness-'));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  const key = generateSigningKey();
  const start = async (changes: Partial<Settings> = {}) => {
    const settings: Settings = {
      cell: { url, trust: cell.trust, auditor: 'auditor', key },
      key,
      verifier_key: { name: 'witness', publicKey: key.publicKey },
      peers: [],
      quiet_after_ms: 60_000,
      listen: { host: '127.0.0.1', port: 0 },
      copy_dir: join(dir, 'copy'),
      checkpoint_file: join(dir, 'checkpoint'),
      unanimous_file: join(dir, 'unanimous'),
      alarm_file: join(dir, 'alarm'),
      theirs_dir: join(dir, 'theirs'),
      ...changes,
    };
    const client = await connect({ ...settings.cell, agent: 'auditor', transport: 'http' });
    const witness = new Witness(settings, client, pino({ enabled: false }));
    const stopping = new AbortController();
    const running = witness.run(stopping.signal);
    const stop = () => (stopping.abort(), running);
    onTestFinished(stop);
    const until = (health: object) =>
      vi.waitFor(() => expect(witness.health()).toMatchObject(health), { timeout: 20_000 });
    return { witness, stop, until, running };
  };
  const savedAlarm = () => JSON.parse(fs.readFileSync(join(dir, 'alarm'), 'utf8'));
  return { cell, door, server, dir, start, savedAlarm };
}

test('a checkpoint of other messages is never cosigned, and is kept as evidence', async () => {
  const { cell, start, savedAlarm } = await scene();
  const { witness, until, running } = await start();
  await until({ cosigned: 1 });
  cell.publish('capture', Uint8Array.of(1));
  seal(cell);
  cell.messages[2]!.bytes = Uint8Array.of(2);
  await running;

  expect(witness.health()).toMatchObject({ state: 'alarm', ready: false, cosigned: 1 });
  expect(savedAlarm()).toMatchObject({
    cause: 'fork',
    detail: expect.stringContaining('not that of the first 3 messages'),
    offered: { sequence: 4, bytes: Buffer.from(cell.messages[3]!.bytes).toString('base64') },
  });
});

test('the loss of only the last message is a cut, and the alarm outlasts its cause', async () => {
  const { cell, start, savedAlarm } = await scene();
  const first = await start();
  await first.until({ cosigned: 1 });
  await first.stop();
  const last = cell.messages.pop()!;
  await (
    await start()
  ).running;
  expect(savedAlarm()).toMatchObject({
    cause: 'cut',
    theirs: { messages: 1, first_difference: 2 },
  });

  cell.messages.push(last);
  seal(cell);
  const third = await start();
  await third.running;
  expect(third.witness.health()).toMatchObject({ state: 'alarm', messages: 2, cosigned: 1 });
});

test('a ledger that was swapped during an outage is noticed before any of it is stored', async () => {
  const { cell, server, start } = await scene();
  const { until } = await start();
  await until({ cosigned: 1 });
  server.closeAllConnections();
  cell.messages[1] = { sequence: 2, writer: 'capture', bytes: Uint8Array.of(1) };
  cell.publish('capture', Uint8Array.of(2));
  await until({ state: 'alarm', reason: expect.stringMatching(/^fork/), messages: 2 });
});

test('a cell that feeds it nothing, refuses it or is idle is no fork', async () => {
  const { door, start } = await scene();
  door.says = { waiting: true };
  const { until } = await start({ quiet_after_ms: 100 });
  await until({ state: 'unfed', ready: false });
  door.says = { error: { code: 'revoked', message: 'the auditor is revoked' } };
  await until({ state: 'refused', reason: 'the auditor is revoked' });
  delete door.says;
  await until({ state: 'quiet', ready: true, cosigned: 1 });
});

test('it will not start over under the same key when its copy is damaged or gone', async () => {
  const { dir, start } = await scene();
  const { until, stop } = await start();
  await until({ cosigned: 1 });
  await stop();
  fs.truncateSync(join(dir, 'copy/ledger.jsonl'), 100);
  await expect(start()).rejects.toThrow('is shorter than');
  fs.rmSync(join(dir, 'copy/copy.json'));
  await expect(start()).rejects.toThrow('copy.json is missing');
  fs.rmSync(join(dir, 'copy'), { recursive: true });
  await expect(start()).rejects.toThrow('covers more than the copy');
});

test("a peer's cosignature of anything else is not gathered", async () => {
  const { cell, dir, start } = await scene();
  const key = generateSigningKey();
  const ofAnother = cosignCheckpoint(checkpointOf(cell), 'peer', key, 1_800_000_000);
  const { url } = await serve((_, response) => response.end(ofAnother));
  const { witness, until } = await start({
    peers: [{ url, key: { name: 'peer', publicKey: key.publicKey } }],
  });
  await until({ cosigned: 1, peers: [{ problem: 'the cosignature of peer does not verify' }] });
  expect(witness.cosigner.note).not.toContain('— peer');
  expect(fs.existsSync(join(dir, 'unanimous'))).toBe(false);
});
