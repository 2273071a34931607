import { hash } from 'node:crypto';
import { sharedSecret, unseal } from '@aegis/evidence';
import { SERVICES, stateHash, type Request } from '@aegis/protocol';
import type { Asked, ReleaseFields } from '@aegis/protocol/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Counter } from '../../services/custody/src/counter.ts';
import type { Planner } from '../../services/rollback/src/planner.ts';
import { Gate } from './testing/gate.ts';

const AGENTS = ['demo', 'other', 'third', 'fourth'];
const NAMES = ['dev/a', 'dev/a/x', 'dev/a/y', 'dev/ab', 'dev/b'];

const name = fc.constantFrom(...NAMES);
const agent = fc.constantFrom(...AGENTS);
// `undefined` deletes.
const document = fc.constantFrom(undefined, undefined, null, 0, 1, '', 'é', [1], { a: { b: 1 } });
const kind = (weight: number, type: string, fields: object) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const step = fc.oneof(
  kind(8, 'write', { agent, documents: fc.dictionary(name, document, { minKeys: 1 }) }),
  kind(4, 'lease', { agent, name }),
  kind(2, 'endLease', { pick: fc.nat(), byHolder: fc.boolean() }),
  kind(2, 'spend', { agent, name }),
  kind(1, 'bar', { agent, how: fc.constantFrom('agent', 'key', 'removal') }),
  kind(3, 'rollBack', { pick: fc.nat(), prefix: fc.constantFrom(undefined, 'dev/a', 'dev/b') }),
);

test('any revision of a random history can be returned to, and nothing is revived', async () => {
  const seen = { barred: 0, live: 0, ended: 0, spent: 0, states: 0 };
  const histories = fc.array(step, { minLength: 15, maxLength: 25 });
  const returns = fc.asyncProperty(histories, fc.infiniteStream(fc.nat()), async (steps, picks) => {
    const world = new World();
    for (const { type, ...fields } of steps) {
      await world[type](fields);
      world.expectAgreement();
    }
    seen.live += world.leases.filter(({ live }) => live).length;
    seen.ended += world.leases.filter(({ live }) => !live).length;
    seen.barred += world.barred.size;
    seen.spent += world.spent.length;
    seen.states += new Set(world.states.map(hashOf)).size;

    const revisions = [...world.states.keys()];
    while (revisions.length > 0) {
      const [revision] = revisions.splice(picks.next().value % revisions.length, 1);
      world.rollBack({ pick: revision });
      expect(hashOf(world.states.at(-1))).toBe(hashOf(world.states[revision]));
      world.expectAgreement();
      world.expectNothingRevived();
    }
  });
  await fc.assert(returns, { seed: 7, numRuns: 12, endOnFailure: true });
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(4);
});

/** A cell, and a model of it that keeps a whole copy of the state for each revision. */
class World {
  readonly gate = new Gate();
  readonly states: Record<string, unknown>[] = [{}];
  readonly configuration = { ...this.gate.events('cell.created')[0].resources };
  readonly barred = new Set<string>();
  readonly leases = [];
  readonly spent: Request[] = [];
  readonly counter = this.gate.service('custody').get(Counter);

  constructor() {
    const joining = AGENTS.slice(2).map((name) => this.gate.identity('agents', name));
    this.ask({ as: 'admin', action: 'configure', resource: 'aegis', changes: joining });
    for (const { set, document } of joining) this.configuration[set] = document;
    this.states.push({});
  }

  write({ agent, documents }) {
    const changes = Object.entries(documents).map(([name, document]) =>
      document === undefined ? { delete: name } : { set: name, document },
    );
    if (this.ask({ as: agent, resource: 'dev', changes }))
      this.states.push({ ...this.states.at(-1), ...documents });
  }

  async lease({ agent, name }) {
    const asked = this.ask({ as: agent, resource: name, credential: 'demo-token' });
    if (!asked) return;
    const { release } = asked;
    const wanted = [{ release, sealTo: 'requester' }];
    const [{ id, sealed }] = await this.counter.collect({ sequence: 0, wanted });
    const channel = sharedSecret(this.gate.sealingKey(agent), this.gate.trust.custody_sealing_key);
    const token = unseal(channel, sealed, id);
    this.leases.push({ release, agent, name, token, at: this.states.length - 1, live: true });
  }

  async endLease({ pick, byHolder }) {
    const lease = this.leases[pick % this.leases.length];
    if (!lease) return;
    const { agent, release } = lease;
    if (byHolder) this.gate.send(agent, { kind: 'give_back', release });
    else await this.gate.stop({ kind: 'revoke', target: { type: 'lease', id: release } });
    this.gate.run();
    lease.live = false;
  }

  spend({ agent, name }) {
    const asked = this.ask({ as: agent, resource: name });
    if (!asked) return;
    this.spent.push(this.gate.redemption(asked));
    this.gate.send('sre', this.spent.at(-1));
    this.gate.run();
  }

  async bar({ agent, how }) {
    if (this.barred.has(agent)) return;
    if (how === 'removal') {
      const resource = `aegis/agents/${agent}`;
      this.ask({ as: 'admin', action: 'configure', resource, changes: [{ delete: resource }] });
      this.configuration[resource] = undefined;
      this.states.push(this.states.at(-1));
    } else {
      const id = how === 'key' ? this.gate.key(agent).publicKey : agent;
      await this.gate.stop({ kind: 'revoke', target: { type: how, id } });
      this.gate.run();
    }
    this.barred.add(agent);
    for (const lease of this.leases) if (lease.agent === agent) lease.live = false;
  }

  rollBack({ pick, prefix = undefined }) {
    const { gate, states } = this;
    const revision = pick % states.length;
    const { operation } = (gate.service('rollback').decider as Planner).plan({
      kind: 'plan',
      to: { revision },
      scope: prefix ? { prefixes: [prefix] } : {},
    });
    const rollback = gate.operate(operation);
    expect(gate.ending(rollback)).toMatchObject({ outcome: 'permitted', revision: states.length });
    // With the hold gone, whatever is refused later is refused for a reason of its own.
    expect(gate.outcome(gate.operate({ type: 'lift', ids: [rollback.release] }))).toBe('permitted');

    const isCovered = (name: string) => !prefix || `${name}/`.startsWith(`${prefix}/`);
    const source = (name: string) => (isCovered(name) ? states[revision] : states.at(-1));
    states.push(Object.fromEntries(NAMES.map((name) => [name, source(name)[name]])));
    for (const lease of this.leases)
      if (lease.at >= revision && isCovered(lease.name)) lease.live = false;
  }

  expectAgreement() {
    for (const service of SERVICES) {
      const { state, index } = this.gate.service(service).runtime.cell;
      expect(state.versions.revision).toBe(this.states.length - 1);
      expect(stateHash(Object.fromEntries(state.entries())), service).toBe(
        hashOf({ ...this.configuration, ...(index && this.states.at(-1)) }),
      );
    }
    expect(this.leases.map(({ token }) => this.counter.check(token).active)).toEqual(
      this.leases.map(({ live }) => live),
    );
    expect(this.gate.auditor.skipped).toEqual([]);
  }

  expectNothingRevived() {
    const { gate, spent } = this;
    const nonce = String(this.states.length);
    for (const redemption of spent) gate.send('sre', { ...redemption, nonce });
    const asks = AGENTS.map((as) => gate.ask({ as }));
    gate.run();
    expect(asks.map((asked) => gate.outcome(asked))).toEqual(
      AGENTS.map((agent) => (this.barred.has(agent) ? 'denied' : 'permitted')),
    );
    expect(gate.events('permit.redeemed')).toHaveLength(spent.length);
    const reasons = gate.events('redemption.refused').flatMap(({ reasons }) => reasons);
    expect(reasons.slice(reasons.length - spent.length)).toEqual(
      spent.map(() => expect.stringContaining('was redeemed by sre')),
    );
  }

  /** The release, unless the model says that it is denied. */
  private ask(fields: ReleaseFields): Asked | undefined {
    const asked = this.gate.ask(fields);
    this.gate.wait(1);
    const isBarred = this.barred.has(fields.as);
    expect(this.gate.ending(asked)).toMatchObject({ outcome: isBarred ? 'denied' : 'permitted' });
    return isBarred ? undefined : asked;
  }
}

/** Shares no code with the cell's own hash. */
function hashOf(state: object): string {
  const sorted = (_: string, value: unknown) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)))
      : value;
  return hash('sha256', JSON.stringify(state, sorted));
}
