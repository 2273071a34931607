import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { acceptRestore, cellStatus } from '@aegis/cell';
import { checkPermit } from '@aegis/evidence';
import { STARTER_POLICY } from '@aegis/policy';
import { SERVICES } from '@aegis/protocol';
import { checkToken, connect, readProfile, verifyPermit } from '@aegis/sdk';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { layCable } from './support/cable.ts';
import { eventually, TestCell, times } from './support/cell.ts';
import { plainClientOf } from './support/wire.ts';

const TTL_MS = 2000;
const USE = { action: 'deploy', resource: 'dev/web' };
const LEASE = { ...USE, credential: 'demo-token' };

const cell = new TestCell();
let profile, demo;

const isActive = async ({ credential }) => (await checkToken(cell.url, credential)).active;
const untilRefused = (lease) => eventually(async () => expect(await isActive(lease)).toBe(false));
const set = (client, resource, document) => client.release({ ...USE, resource, set: document });
const stateOf = async (prefix) => (await cell.admin.state({ prefix })).resources;
const controls = () => cell.admin.controls.list();
const newAgent = async (name) => cell.connect(await cell.enrol(name), { transport: 'http' });

/** A running instance of the agent `demo`, with a lease on a tether of its own. */
async function healthyHolder(transport) {
  const client = await cell.connect(profile, { transport });
  const tether = await client.openTether({ ttlMs: TTL_MS });
  onTestFinished(() => tether.close());
  return { tether, ...(await client.release({ ...LEASE, tether: tether.id })) };
}

/** Another instance, whose last heartbeat is the one before this resolves. */
async function silentHolder() {
  const client = plainClientOf(cell, 'demo');
  const { tether, sequence } = await client.ask({ kind: 'tether', ttl_ms: TTL_MS });
  const lease = await demo.release({ ...LEASE, tether });
  const beat = (count) =>
    client.ask({ kind: 'heartbeat', tether, sequence, count }, '/v1/heartbeat');
  expect((await beat(0)).status).toBe('live');
  return { tether, beat, ...lease };
}

/** Carries a rollback out and lifts its hold. */
async function rollBack(plan) {
  const rollback = await cell.admin.history.rollback(plan);
  expect(rollback).toMatchObject({ outcome: 'permitted' });
  expect(await cell.admin.controls.lift([rollback.id])).toMatchObject({ outcome: 'permitted' });
  return rollback;
}

beforeAll(async () => {
  await cell.up();
  profile = await readProfile(cell.paths.dir, 'demo');
  demo = await cell.connect(profile, { transport: 'http' });
});

afterAll(() => cell.remove());

describe('a tether', () => {
  test('is severed when its holder goes silent, and a replica carries on', async () => {
    const replica = await healthyHolder('nats');
    const silent = await silentHolder();
    expect(await isActive(silent)).toBe(true);

    await untilRefused(silent);
    expect(await silent.beat(1)).toEqual({ status: 'severed' });
    await expect(demo.release({ ...LEASE, tether: silent.tether })).rejects.toThrow(/severed/);
    expect(await isActive(replica)).toBe(true);
    expect(await cell.admin.controls.tethers()).toMatchObject([{ id: replica.tether.id }]);
  });

  test('aborts the work of a holder that is cut off, before the cell severs it', async () => {
    const cable = await layCable(cell.url);
    const client = await connect({ ...profile, url: cable.url, transport: 'http', timeoutMs: 500 });
    onTestFinished(() => client.close());
    await client.withLease({ ...LEASE, tether: { ttlMs: TTL_MS } }, async (lease) => {
      cable.cut();
      await once(lease.signal, 'abort');
      expect(await isActive(lease)).toBe(true);
      expect(lease.signal.reason.code).toBe('lease_lost');
      await untilRefused(lease);
      cable.close();
    });
  });

  test.each([
    ['NATS is paused', () => cell.whilePaused('nats', () => sleep(TTL_MS + 500))],
    [
      'the watchdog hangs and is restarted',
      async () => {
        const pid = await cell.signal('tether', 'SIGSTOP');
        await sleep(TTL_MS);
        process.kill(pid, 'SIGKILL');
        await cell.untilReady(pid);
      },
    ],
  ])('outlasts an outage in which %s, unless its holder died', async (_, outage) => {
    const healthy = await Promise.all(['nats', 'http'].map(healthyHolder));
    const dead = await silentHolder();
    await outage();

    await eventually(async () => {
      const live = (await cell.admin.controls.tethers()).map(({ id }) => id);
      expect(live.sort()).toEqual(healthy.map(({ tether }) => tether.id).sort());
    });
    await untilRefused(dead);
    for (const holder of healthy) {
      expect(await isActive(holder)).toBe(true);
      expect(holder.tether.isSevered).toBe(false);
    }
  });
});

describe('a lease', () => {
  test("renews past its term up to the policy's limit, and no further", async () => {
    await cell.configure('aegis/credentials/brief', { backend: 'token', ttl_ms: 1500 });
    await cell.applyPolicy(
      STARTER_POLICY.replace('[demo-token]', '[demo-token, brief]').replace(
        '#> escalate: reviewed',
        'renew: 2500ms',
      ),
    );
    onTestFinished(() => cell.applyPolicy(STARTER_POLICY));
    await demo.withLease({ ...USE, credential: 'brief' }, async (lease) => {
      await once(lease.signal, 'abort');
      expect(lease.signal.reason.message).toMatch(/about to expire/);
      await untilRefused(lease);
    });
    const [ended] = await demo.controls.leases({ all: true, credential: 'brief' });
    expect(Date.parse(ended.expires_at) - Date.parse(ended.granted_at)).toBeCloseTo(2500, -2);
  });

  test('is given back when the work ends, for good', async () => {
    const held = await demo.withLease(LEASE, async (lease) => {
      expect(await isActive(lease)).toBe(true);
      return lease;
    });
    expect(await isActive(held)).toBe(false);
    expect((await demo.renew(held.release.id)).status).toBe('ended');
    expect((await demo.show(held.release.id)).report.status).toBe('done');
  });
});

describe('a stop', () => {
  test.each([
    ['lease', { outcome: 'permitted' }],
    ['agent', { code: 'revoked' }],
    ['key', { code: 'revoked' }],
  ])('that revokes one %s has its token refused, and no other', async (type, next) => {
    const doomed = await cell.enrol(`loses-${type}`);
    const client = await cell.connect(doomed, { transport: 'http' });
    const [lease, other] = await Promise.all([client.release(LEASE), demo.release(LEASE)]);
    const id = { lease: lease.id, agent: doomed.agent, key: doomed.key.publicKey }[type];
    expect(await isActive(lease)).toBe(true);

    expect(await cell.admin.controls.revoke({ type, id })).toMatchObject({ recorded: true });
    expect([await isActive(lease), await isActive(other)]).toEqual([false, true]);
    await eventually(async () =>
      expect((await controls()).revocations.at(-1).target).toEqual({ type, id }),
    );
    expect(await client.ask(USE).catch((error) => error)).toMatchObject(next);
  });

  test.each([
    ['capture', true],
    ['signer-aegis', false],
    ['nats', false],
  ])('takes effect while %s is paused, and is on the ledger afterwards', async (name, recorded) => {
    const options = { ...LEASE, resource: `dev/without-${name}` };
    const lease = await demo.release(options);
    const { stop, racing } = await cell.whilePaused(name, async () => {
      const racing = demo.ask(options);
      const scope = { prefixes: [options.resource] };
      const stop = await cell.admin.controls.freeze(scope, { endLeases: true });
      // A token is checked through capture and NATS.
      if (name === 'signer-aegis') expect(await isActive(lease)).toBe(false);
      return { stop, racing };
    });
    expect(stop).toMatchObject({ recorded, journaled: true });
    expect((await racing).credential).toBeUndefined();
    await cell.untilReady();
    expect(await isActive(lease)).toBe(false);

    await eventually(async () =>
      expect((await controls()).freezes).toMatchObject([{ id: stop.id }]),
    );
    await expect(demo.release(options)).rejects.toThrow(/frozen by admin/);
    await cell.admin.controls.unfreeze([stop.id]);
    expect(await isActive(await demo.release(options))).toBe(true);
    expect(await isActive(lease)).toBe(false);
  });
});

describe('a rollback', () => {
  test("undoes one agent's 300 changes, leaves others' work and lists a conflict", async () => {
    const rogue = await newAgent('rogue');
    const nameOf = (index) => `dev/fleet/${index}`;
    const changes = Array.from({ length: 150 }, (_, i) => ({ set: nameOf(i), document: 'good' }));
    const { revision } = await demo.release({ ...USE, resource: 'dev/fleet', changes });
    const before = await stateOf('dev/fleet');
    await times(300, (index) => set(rogue, nameOf(index), 'bad'));
    const refund = await rogue.release({ ...LEASE, action: 'refund' });
    const mended = await set(demo, nameOf(7), 'mended');
    await set(demo, 'dev/fleet/new', 'theirs');
    const theirs = await demo.release(LEASE);

    const plan = await cell.admin.history.plan({ to: { revision }, scope: { agent: 'rogue' } });
    expect(plan.changes).toHaveLength(299);
    expect(plan.conflicts).toEqual([
      { resource: nameOf(7), changed_by: 'demo', revision: mended.revision },
    ]);
    expect(plan.cannot_undo.by_action).toEqual([{ action: 'refund', count: 1 }]);
    expect(plan.leases.sample).toMatchObject([{ release: refund.id }]);

    expect((await cell.admin.history.rollback(plan)).revision).toBe(plan.from + 1);
    expect(await stateOf('dev/fleet')).toEqual({
      ...before,
      [nameOf(7)]: 'mended',
      'dev/fleet/new': 'theirs',
    });
    await untilRefused(refund);
    expect(await isActive(theirs)).toBe(true);
    await expect(set(rogue, nameOf(0), 'bad')).rejects.toThrow(/held by admin/);
    expect((await set(demo, nameOf(0), 'better')).outcome).toBe('permitted');
  });

  test('restores the policy only when that is named as its scope', async () => {
    const { revision } = await controls();
    await cell.applyPolicy(STARTER_POLICY.replace('[dev/**]', '[staging/**]'));
    expect((await demo.ask(USE)).outcome).toBe('denied');
    const to = { revision };
    expect((await cell.admin.history.plan({ to })).changes).toEqual([]);

    const plan = await cell.admin.history.plan({ to, scope: { prefixes: ['aegis/policy'] } });
    expect((await cell.admin.history.rollback(plan)).outcome).toBe('permitted');
    expect(await stateOf('aegis/policy')).toEqual({ 'aegis/policy': { source: STARTER_POLICY } });
    expect((await demo.ask(USE)).outcome).toBe('permitted');
  });

  test('can be rolled back, which revives no lease', async () => {
    await set(demo, 'dev/back/a', 1);
    const first = await cell.admin.state();
    await cell.admin.history.tag('first', first.revision);
    const changes = [{ delete: 'dev/back/a' }, { set: 'dev/back/b', document: 2 }];
    const lease = await demo.release({ ...LEASE, resource: 'dev/back', changes });
    const second = await cell.admin.state();

    await rollBack(await cell.admin.history.plan({ to: { tag: 'first' } }));
    expect((await cell.admin.state()).hash).toBe(first.hash);
    await rollBack(await cell.admin.history.plan({ to: { revision: second.revision } }));
    expect((await cell.admin.state()).hash).toBe(second.hash);
    expect(await isActive(lease)).toBe(false);
  });
});

test('watchState starts from the latest changes, and resumes with every one that it missed', async () => {
  const [prefix, name] = ['dev/watched', 'dev/watched/a'];
  const next = async (watch) => (await watch.next()).value;
  await set(demo, name, 1);
  await set(demo, name, 2);
  const first = demo.watchState({ prefix });
  const { revision: after, changes } = await next(first);
  expect(changes).toEqual([{ set: name, document: 2 }]);
  await first.return();

  await set(demo, name, 3);
  await set(demo, 'dev/unwatched', 0);
  await demo.release({ ...USE, resource: name, changes: [{ delete: name }] });
  const stop = new AbortController();
  const resumed = demo.watchState({ prefix, after, signal: stop.signal });
  expect((await next(resumed)).changes).toEqual([{ set: name, document: 3 }]);
  expect((await next(resumed)).changes).toEqual([{ delete: name }]);

  const waiting = next(resumed);
  const target = { to: { revision: after }, scope: { prefixes: [prefix] } };
  const { revision } = await rollBack(await cell.admin.history.plan(target));
  expect(await waiting).toMatchObject({ revision, changes });
  stop.abort();
  expect((await resumed.next()).done).toBe(true);
});

test('every service key rotates under load, and an old permit still verifies', async () => {
  const old = await demo.release(LEASE);
  const before = await cell.services();
  let isRotating = true;
  const load = times(4, async () => {
    const leases = [];
    while (isRotating) leases.push(await demo.release(LEASE));
    return leases;
  });
  const keys = {};
  const rotation = (async () => {
    for (const service of SERVICES) {
      const { outcome, key } = await cell.admin.controls.rotate(service);
      expect(outcome, service).toBe('permitted');
      keys[service] = key;
    }
  })().finally(() => (isRotating = false));
  const leases = (await Promise.all([load, rotation]))[0].flat();
  // The load ran on both sides of the signers' handovers.
  expect(leases.map(({ permit }) => permit.lineage.length)).toEqual(expect.arrayContaining([0, 2]));

  const fresh = await demo.release(LEASE);
  const { lineage } = await controls();
  expect(lineage.at(-1).keys).toEqual({
    cortex: keys['signer-cortex'],
    aegis: keys['signer-aegis'],
  });
  for (const lease of [old, ...leases, fresh]) {
    expect(verifyPermit(lease.permit, cell.trust, USE).release).toBe(lease.id);
    expect(await isActive(lease)).toBe(true);
  }
  const informed = { ...cell.trust, lineage };
  expect(verifyPermit(fresh.permit, informed, USE).release).toBe(fresh.id);
  expect(checkPermit(old.permit, informed)).toMatchObject({ release: old.id, retired: true });
  expect(() => verifyPermit(old.permit, informed, USE)).toThrow(/since been replaced/);
  expect(await cell.services()).toEqual(before);
});

test('an older ledger is refused; once accepted, the cell is frozen and revocations hold', async () => {
  const [store, backup] = [join(cell.paths.natsDir, 'store'), join(cell.paths.dir, 'backup')];
  const revoked = await cell.enrol('revoked-since');
  const lease = await demo.release(LEASE);
  const kept = await set(demo, 'dev/restored', 'in the copy');
  await cell.whilePaused('nats', () => cpSync(store, backup, { recursive: true }));
  await set(demo, 'dev/restored', 'lost');
  await cell.admin.controls.revoke({ type: 'agent', id: revoked.agent });
  await cell.down();

  rmSync(store, { recursive: true });
  cpSync(backup, store, { recursive: true });
  for (const name of SERVICES)
    rmSync(join(cell.paths.serviceDir(name), 'index'), { recursive: true });
  await expect(cell.up()).rejects.toThrow(/the ledger was cut or recreated/);

  await acceptRestore(cell.paths.dir);
  await cell.up();
  expect((await cellStatus(cell.paths.dir)).frozen).toBe(true);
  const [agent, outcast] = await Promise.all(
    [profile, revoked].map((one) => cell.connect(one, { transport: 'http' })),
  );
  await expect(agent.release(USE)).rejects.toThrow(/frozen/);
  expect(await cell.admin.state({ prefix: 'dev/restored' })).toMatchObject({
    revision: kept.revision,
    resources: { 'dev/restored': 'in the copy' },
  });
  await expect(agent.watchState({ after: kept.revision }).next()).rejects.toThrow(/restored/);
  const { value } = await agent.watchState({ prefix: 'dev/restored' }).next();
  const resumed = agent.watchState({ after: kept.revision! - 1, epoch: value.epoch });
  expect((await resumed.next()).value).toEqual(value);

  await cell.admin.controls.unfreeze((await controls()).freezes.map(({ id }) => id));
  expect(await isActive(await agent.release(LEASE))).toBe(true);
  expect(await isActive(lease)).toBe(false);
  await expect(outcast.release(USE)).rejects.toMatchObject({ code: 'revoked' });
});
