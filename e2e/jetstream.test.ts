import { cpSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { JetStreamLedger, Runtime, systemClock, type LedgerSink } from '@aegis/ledger';
import { SERVICES } from '@aegis/protocol';
import { TestCell } from '@aegis/protocol/testing';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect, credsAuthenticator } from '@nats-io/transport-node';
import { test, vi, type TestContext } from 'vitest';
import { findNatsServer } from '../libs/cell/src/binary/find.ts';
import { accountNames, issueCreds } from '../libs/cell/src/nats/accounts.ts';
import { natsSpec, natsUrl, STORE_DIR, writeServerConfig } from '../libs/cell/src/nats/config.ts';
import { ensureSeeds } from '../libs/cell/src/nats/seeds.ts';
import { createStores } from '../libs/cell/src/nats/stream.ts';
import { cellPaths } from '../libs/cell/src/paths.ts';
import { assignPorts } from '../libs/cell/src/ports.ts';
import { Supervisor } from '../libs/cell/src/supervisor/supervisor.ts';
import { startTestNats } from '../libs/cell/testing/nats.ts';
import { runtimeParts, Scribe } from '../libs/ledger/testing/index.ts';

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 5 });
const numbered = (count: number) => Array.from({ length: count }, (_, index) => `note ${index}`);

async function startLedger({ expect, onTestFinished }: TestContext, start = startTestNats) {
  const cell = new TestCell();
  const nats = await start(SERVICES, cell.messages[0].bytes);
  onTestFinished(nats.stop);
  const open = async (account: string) => {
    const authenticator = credsAuthenticator(await nats.creds(account));
    const connection = await connect({
      servers: nats.url,
      authenticator,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 50,
    });
    onTestFinished(() => connection.close());
    return connection;
  };
  const startScribe = async (notes: string[] = []) => {
    const failures: unknown[] = [];
    const ledger = new JetStreamLedger(await open('custody'), 'custody');
    const runtime = new Runtime(
      { name: 'custody', follows: [], indexed: false },
      {
        ...runtimeParts(cell, 'custody'),
        ledger,
        clock: systemClock,
        onFailure: (error) => failures.push(error),
      },
    );
    const scribe = new Scribe(notes);
    runtime.start(scribe);
    onTestFinished(() => runtime.stop());
    const write = (note: string) => {
      notes.push(note);
      runtime.wake();
      return eventually(() => expect(scribe.readBack).toContain(note));
    };
    return { runtime, ledger, scribe, failures, write };
  };
  return { nats, open, startScribe };
}

test.concurrent('two racing processes of one writer never fork its chain', async (context) => {
  const { startScribe } = await startLedger(context);
  const pair = [await startScribe(), await startScribe()];
  await eventually(() =>
    context.expect(pair.map(({ runtime }) => runtime.health().ready)).toEqual([true, true]),
  );
  const offers = pair.map(({ ledger }) => vi.spyOn(ledger, 'offer'));
  for (const note of numbered(30)) await Promise.all(pair.map(({ write }) => write(note)));

  for (const { scribe, failures, runtime } of pair) {
    context.expect([scribe.readBack, failures, runtime.sequence]).toEqual([numbered(30), [], 31]);
  }
  // They really raced: both offered a block for one place.
  const [first, second] = offers.map(({ mock }) => mock.calls.map(([, after]) => after));
  context.expect(first.filter((after) => second.includes(after))).not.toEqual([]);
});

test.concurrent(
  'an append is stored once, whether it or its acknowledgement is lost or late',
  async (context) => {
    const { ledger, scribe, runtime, write } = await (await startLedger(context)).startScribe();
    const append = ledger.append.bind(ledger);
    const timeout = new Error('timeout');
    const spy = vi.spyOn(ledger, 'append');
    vi.spyOn(ledger, 'offer').mockReturnValue();

    spy.mockImplementationOnce((...args) => append(...args).then(() => Promise.reject(timeout)));
    await write('acknowledgement lost');
    spy.mockRejectedValueOnce(timeout);
    await write('append lost');
    context.expect(await append(...spy.mock.lastCall!)).toBe('conflict');
    await write('after a late copy');
    context.expect([scribe.readBack.length, runtime.sequence]).toEqual([3, 4]);
  },
);

test.concurrent.for([
  ['more messages than one pull takes', 2100, 1],
  ['more bytes than one pull takes', 12, 900_000],
] as const)(
  'a backlog of %s is read in order, without a stall',
  async ([, count, size], context) => {
    const { open } = await startLedger(context);
    const connection = await open('quorum');
    const bytes = Buffer.alloc(size);
    await Promise.all(
      Array.from({ length: count }, () =>
        connection.request('aegis.ledger.quorum', bytes, { timeout: 60_000 }),
      ),
    );

    const sequences: number[] = [];
    const stopping = new AbortController();
    const sink: LedgerSink = {
      resume: async () => sequences.at(-1) ?? 0,
      message: ({ sequence }) => sequences.push(sequence),
      caughtUp: () => stopping.abort(),
      interrupted: vi.fn(),
    };
    await new JetStreamLedger(connection, 'quorum').follow(['quorum'], sink, stopping.signal);
    context.expect(sequences).toEqual(Array.from({ length: count }, (_, index) => index + 2));
    context.expect(sink.interrupted).not.toHaveBeenCalled();
  },
);

test.concurrent('a writer carries on through a restart of NATS', async (context) => {
  const { nats, startScribe } = await startLedger(context, startRestartableNats);
  const { scribe, runtime, failures, write } = await startScribe();
  await write('before');
  let during;
  await nats.restart(async () => {
    during = write('during');
    await eventually(() =>
      context.expect(runtime.health().reason).toMatch(/cannot read the ledger/),
    );
  });
  await during;
  await write('after');
  context
    .expect([scribe.readBack, failures, runtime.health().ready])
    .toEqual([['before', 'during', 'after'], [], true]);
});

test.concurrent.for(['missing', 'not the one that was read before'])(
  'an older store put back is noticed: the last message is %s',
  async (fate, context) => {
    const { nats, open, startScribe } = await startLedger(context, startRestartableNats);
    await nats.restart((store) => cpSync(store, `${store}.old`, { recursive: true }));
    const { ledger, failures, write } = await startScribe();
    await write('lost');

    // The reader looks again only once the older ledger has had time to grow.
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const read = ledger.read.bind(ledger);
    ledger.read = (sequence) => held.then(() => read(sequence));
    await nats.restart((store) => {
      rmSync(store, { recursive: true });
      renameSync(`${store}.old`, store);
    });
    if (fate !== 'missing') await (await open('quorum')).request('aegis.ledger.quorum', 'another');
    release();
    await eventually(() =>
      context.expect(failures).toMatchObject([
        {
          name: 'LedgerDamage',
          message: context.expect.stringContaining(
            `the ledger was cut or recreated: message 2 is ${fate};`,
          ),
        },
      ]),
    );
  },
);

test.concurrent('a service does not start on a deleted stream, nor create one', async (context) => {
  const { open, startScribe } = await startLedger(context);
  const { streams } = await jetstreamManager(await open('LEDGER'));
  await streams.delete('LEDGER');
  const { failures } = await startScribe(['note']);
  await eventually(() =>
    context
      .expect(failures)
      .toMatchObject([
        { name: 'LedgerDamage', message: 'the ledger is gone: NATS has no stream LEDGER' },
      ]),
  );
  context.expect(await streams.names().next()).toEqual([]);
});

/** A server whose store a test can reach while it is down. */
async function startRestartableNats(services: readonly string[], genesis: Uint8Array) {
  const paths = cellPaths(mkdtempSync(join(tmpdir(), 'aegis-test-')));
  const ports = await assignPorts(paths.runDir, ['nats', 'nats-monitor']);
  const seeds = ensureSeeds(paths.natsDir, accountNames(services));
  await writeServerConfig(paths.natsDir, seeds, services, ports);
  const spec = natsSpec(paths, await findNatsServer(), ports);
  let supervisor: Supervisor;
  const start = () => {
    supervisor = new Supervisor([spec], { onChange: vi.fn(), onProgress: vi.fn() });
    return supervisor.start([spec.name], new AbortController().signal);
  };
  await start();
  await createStores(natsUrl(ports.nats), seeds, genesis);
  return {
    url: natsUrl(ports.nats),
    creds: (account: string) => issueCreds(seeds, account),
    restart: async (whileDown: (store: string) => unknown) => {
      await supervisor.stop();
      await whileDown(join(paths.natsDir, STORE_DIR));
      await start();
    },
    stop: async () => {
      await supervisor.stop();
      rmSync(paths.dir, { recursive: true });
    },
  };
}
