import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { releaseId } from '@aegis/evidence';
import { LENSES, SERVICES } from '@aegis/protocol';
import { checkToken } from '@aegis/sdk';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, TestCell, times } from './support/cell.ts';
import { readLedger } from './support/ledger.ts';

const POLICY = `
version: 1
tiers:
  patient: { expires: 5m, permit: 1h }
  hasty: { expires: 1500ms }
  reviewed: { people: 1 }
rules:
  - { name: load, resources: load/**, credentials: demo-token, tier: patient }
  - { name: hasty, resources: hasty/**, tier: hasty }
  - { name: reviewed, resources: reviewed/**, tier: reviewed }
  - { name: administration, who: admin, resources: aegis/**, tier: patient }
limits:
  - { name: budget, resources: load/budget, sum: params.amount, max: 10, window: 24h }
`;
const WORKERS = 16;
/** Keeps the ledger small enough to ask everything again, while requests are always in flight. */
const PAUSE_MS = 100;

const cell = new TestCell();
/** Each release that was answered: what was asked, and what came back. */
const answered = [];
const recorded = [];
let agent;
let serial = 0;

/** Runs `during` while releases with sets and tokens, denials and records flow over both transports. */
async function underLoad(during) {
  const clients = await Promise.all(
    ['nats', 'http'].map((transport) => cell.connect(agent, { transport, timeoutMs: 90_000 })),
  );
  let stopping = false;
  const workers = times(WORKERS, async (worker) => {
    for (const client = clients[worker % 2]; !stopping; await sleep(Math.random() * PAUSE_MS)) {
      const number = serial++;
      const options = {
        action: 'deploy',
        resource: number % 10 === 0 ? 'forbidden' : `load/${worker}`,
        set: { number },
        credential: 'demo-token',
        idempotencyKey: `load-${number}`,
      };
      const [result] = await Promise.all([client.ask(options), client.record('step', number)]);
      answered.push({ options, result });
      recorded.push(number);
    }
  });
  const work = untilMoreAnswered()
    .then(during)
    .finally(() => (stopping = true));
  await Promise.all([work, workers]);
}

function untilMoreAnswered() {
  const goal = answered.length + 3 * WORKERS;
  return eventually(() => expect(answered.length).toBeGreaterThan(goal));
}

async function restart(name, signal) {
  await cell.untilReady(await cell.signal(name, signal));
  await untilMoreAnswered();
}

async function expectSameAnswers() {
  const essence = ({ id, outcome, reasons, revision, permit, credential }) => [
    { id, outcome, reasons, revision, credential },
    permit?.aegis.signature,
  ];
  const client = await cell.connect(agent);
  const again = await Promise.all(answered.map(({ options }) => client.ask(options)));
  expect(again.map(essence)).toEqual(answered.map(({ result }) => essence(result)));
  expect(again.filter(({ replayed }) => !replayed)).toEqual([]);
}

/** The ledger has each answered release once: its request, its ending, its revision and its lease. */
async function expectEachOnce() {
  const ledger = await readLedger(cell);
  const permits = ledger.decisions('release.permitted');
  const asked = ledger.requests.filter(({ request }) => request.kind === 'release');
  const requests = byRelease(
    asked.map(({ agent, request }) => ({
      release: releaseId(cell.trust.cell, agent, request.idempotency_key),
    })),
  );
  const endings = byRelease([...permits, ...ledger.decisions('release.refused')]);
  const leases = byRelease(ledger.decisions('lease.granted'));
  for (const { options, result } of answered) {
    const { id, outcome, revision } = result;
    const isAllowed = options.resource !== 'forbidden';
    expect(outcome).toBe(isAllowed ? 'permitted' : 'denied');
    expect([requests.has(id), endings.has(id)]).toEqual([true, true]);
    expect(endings.get(id).outcome ?? 'permitted').toBe(outcome);
    expect(endings.get(id).revision).toBe(revision);
    expect(leases.has(id)).toBe(isAllowed);
    expect(result.credential !== undefined).toBe(isAllowed);
  }
  const revisions = permits.flatMap(({ revision }) => revision ?? []);
  expect(revisions).toEqual(revisions.map((_, index) => revisions[0] + index));

  const steps = ledger.requests.filter(({ request }) => request.type === 'step');
  expect(steps.map(({ request }) => request.payload).sort()).toEqual([...recorded].sort());

  const lastSets = answered
    .filter(({ result }) => result.revision)
    .sort((one, other) => one.result.revision - other.result.revision)
    .map(({ options }) => [options.resource, options.set]);
  const state = await cell.admin.state({ prefix: 'load' });
  expect(state.revision).toBe(revisions.at(-1));
  expect(state.resources).toEqual(Object.fromEntries(lastSets));
}

/** Fails if any release has two. */
function byRelease(events) {
  const map = new Map(events.map((event) => [event.release, event]));
  expect(events.filter((event) => map.get(event.release) !== event)).toEqual([]);
  return map;
}

beforeAll(async () => {
  await cell.up();
  await cell.applyPolicy(POLICY);
  await cell.configure('aegis/credentials/demo-token', { backend: 'token', ttl_ms: 3_600_000 });
  agent = await cell.enrol('worker');
});

afterAll(() => cell.remove());

test('kill -9 of each service and of NATS under load loses no release and doubles none', async () => {
  await underLoad(async () => {
    for (const name of [...SERVICES, 'nats']) await restart(name, 'SIGKILL');
  });
  // Nothing died but what was killed.
  expect((await cell.services()).filter(({ restarts }) => restarts !== 1)).toEqual([]);
  await expectSameAnswers();
  await expectEachOnce();
});

test('SIGTERM of capture under load loses nothing', async () => {
  await underLoad(() => restart('capture', 'SIGTERM'));
  await expectSameAnswers();
  await expectEachOnce();
});

test.each(LENSES)('while the %s lens is silent nothing is permitted', async (lens) => {
  const client = await cell.connect(agent);
  // Stopped, since the supervisor would replace a killed one within the release's life.
  const pid = await cell.signal(`lens-${lens}`, 'SIGSTOP');
  const patient = client.ask({ action: 'deploy', resource: 'load/patient' });
  let expired;
  try {
    expired = await client.ask({ action: 'deploy', resource: 'hasty/web', set: 1 });
    expect(await Promise.race([patient, 'unanswered'])).toBe('unanswered');
  } finally {
    process.kill(pid, 'SIGKILL');
  }
  expect(expired.outcome).toBe('expired');
  expect(expired.reasons).toContain(`waiting for the ${lens} lens to vote`);

  // Its successor votes on what is still open, and revives nothing.
  expect((await patient).outcome).toBe('permitted');
  await cell.untilReady(pid);
  expect((await client.show(expired.id)).outcome).toBe('expired');
  expect((await client.state({ prefix: 'hasty' })).resources).toEqual({});
});

describe('down and up', () => {
  const spend = { action: 'spend', resource: 'load/budget', params: { amount: 6 } };
  let spent;

  beforeAll(async () => {
    const client = await cell.connect(agent);
    spent = await client.release(spend);
    await client.redeem(spent.permit, spend);
  });

  test.each([
    ['from snapshots', []],
    ['with every index deleted', SERVICES],
  ])('%s gives the same state, answers, leases, budgets and open releases', async (_, wiped) => {
    const states = async (revision) => [
      await cell.admin.state(),
      await cell.admin.state({ prefix: 'aegis' }),
      await cell.admin.state({ at: { revision } }),
    ];
    const { revision, credential } = answered.findLast(({ result }) => result.revision).result;
    const before = await states(revision >> 1);
    const earlier = await cell.connect(agent);
    const open = await earlier.ask({ action: 'deploy', resource: 'reviewed/web' });

    await cell.down();
    for (const name of wiped) {
      rmSync(join(cell.paths.serviceDir(name), 'index'), { recursive: true });
    }
    await cell.up();

    expect(await states(revision >> 1)).toEqual(before);
    await expectSameAnswers();
    expect(await checkToken(cell.url, credential)).toMatchObject({ active: true });
    const client = await cell.connect(agent);
    await expect(client.release(spend)).rejects.toThrow(/budget/);
    await expect(client.redeem(spent.permit, spend)).rejects.toThrow(/was redeemed by/);
    await cell.admin.vote(await cell.admin.show(open.id), 'approve');
    expect((await client.wait(open.id)).outcome).toBe('permitted');
    await expectEachOnce();
  });
});
