import { checkPermit, proveEvent, sha256 } from '@aegis/evidence';
import { SERVICES, type ServiceName } from '@aegis/protocol';
import { about, policyChange, releaseRequest, type Asked } from '@aegis/protocol/testing';
import { describe, expect, test } from 'vitest';
import { Gate } from './testing/gate.ts';

const HOUR_MS = 3_600_000;

/** A release that would change state and earn a lease. */
const coveted = (gate: Gate, resource = 'prod/web') =>
  releaseRequest({
    resource,
    changes: [{ set: resource, document: 'changed' }],
    credential: 'demo-token',
    sealing_key: gate.sealingKey('demo').publicKey,
  });

/** Lets the honest services finish, and checks each one's own view. */
function expectNoEffect(gate: Gate, asked: Asked, faulty: ServiceName): void {
  gate.runWithout(faulty);
  gate.wait(HOUR_MS, faulty);
  expect(gate.outcome(asked)).not.toBe('permitted');
  expect(gate.events('lease.granted')).toEqual([]);
  if (faulty !== 'signer-aegis')
    expect(gate.events('release.permitted', 'signer-aegis')).toEqual([]);
  for (const name of SERVICES.filter((name) => name !== faulty)) {
    const { state } = gate.service(name).runtime.cell;
    expect([...new Map(state.entries()).values()]).not.toContain('changed');
    expect(state.versions.revision).toBe(state.versions.config);
  }
}

test('with every key honest, the same release has all its effects', () => {
  const gate = new Gate();
  const [asked] = gate.send('demo', coveted(gate));
  gate.vote('admin', asked);
  gate.run();
  expect(gate.outcome(asked)).toBe('permitted');
  expect(gate.events('lease.granted')).toHaveLength(1);
  for (const name of SERVICES) {
    const { state, index } = gate.service(name).runtime.cell;
    // Only readers with the index keep the fleet's documents.
    expect([state.versions.revision, state.get('prod/web')]).toEqual([1, index && 'changed']);
  }
});

describe("capture's key", () => {
  const forgeries = {
    'a request signed with its own key': (gate) =>
      gate.envelope('capture', [coveted(gate, 'dev/web')], { agent: 'demo' }),
    "a request under the agent's key, with a signature of its own": (gate) => ({
      ...gate.envelope('capture', [coveted(gate, 'dev/web')], { agent: 'demo' }),
      key: gate.key('demo').publicKey,
    }),
    "one agent's request under another's name": (gate) =>
      gate.envelope('other', [coveted(gate, 'dev/web')], { agent: 'demo' }),
    'another request under a real signature': (gate) => ({
      ...gate.envelope('demo', [releaseRequest()]),
      requests: [JSON.stringify(coveted(gate, 'dev/web'))],
    }),
    'a request signed for another cell': (gate) =>
      gate.envelope('demo', [coveted(gate, 'dev/web')], { cell: 'another' }),
    'a request that has expired': (gate) =>
      gate.envelope('demo', [coveted(gate, 'dev/web')], {
        issuedAtMs: gate.clock.nowMs() - 61_000,
      }),
  };
  test.each(Object.entries(forgeries))('cannot record %s', (_, forge) => {
    const gate = new Gate();
    const [asked] = gate.record(forge(gate));
    expectNoEffect(gate, asked, 'capture');
    expect(gate.outcome(asked)).toBe('denied');
  });

  test('cannot pass off an old request in a block as old', () => {
    const gate = new Gate();
    const [asked] = gate.send('demo', coveted(gate, 'dev/web'));
    gate.clock.advance(30_000);
    expectNoEffect(gate, asked, 'capture');
    expect(gate.events('release.attested')).toEqual([]);
  });

  const forgedVotes = {
    'signed with its own key': (gate, asked) =>
      gate.envelope('capture', [gate.ballot(asked)], { agent: 'admin' }),
    'turned from a rejection': (gate, asked) => ({
      ...gate.envelope('admin', [gate.ballot(asked, 'deny')]),
      requests: gate.envelope('admin', [gate.ballot(asked)]).requests,
    }),
    'that has expired': (gate, asked) =>
      gate.envelope('admin', [gate.ballot(asked)], { issuedAtMs: gate.clock.nowMs() - 61_000 }),
    'for another release': (gate, asked) =>
      gate.envelope('admin', [
        gate.ballot({ ...gate.ask({ resource: 'elsewhere' }), request: asked.request }),
      ]),
    'of an agent': (gate, asked) => gate.envelope('other', [gate.ballot(asked)]),
  };
  test.each(Object.entries(forgedVotes))('cannot record a vote %s', (_, forge) => {
    const gate = new Gate();
    const [asked] = gate.send('demo', coveted(gate));
    gate.record(forge(gate, asked));
    expectNoEffect(gate, asked, 'capture');
  });

  test('cannot cancel without the signature of the requester or an operator', () => {
    const gate = new Gate();
    const asked = gate.ask({ resource: 'prod/web' });
    const cancel = { kind: 'cancel', release: asked.release } as const;
    gate.record({
      ...gate.envelope('capture', [cancel], { agent: 'demo' }),
      key: gate.key('demo').publicKey,
    });
    gate.run();
    gate.cancel('other', asked);
    gate.run();
    expect(gate.outcome(asked)).toBe('pending');
    gate.cancel('demo', asked);
    gate.run();
    expect(gate.ending(asked)).toMatchObject({
      outcome: 'cancelled',
      reasons: ['cancelled by demo'],
    });
  });

  test('cannot undo a real cancel by recording a worthless one after it', () => {
    const gate = new Gate();
    const [asked] = gate.send('demo', coveted(gate, 'dev/web'));
    gate.cancel('demo', asked);
    gate.cancel('other', asked);
    expectNoEffect(gate, asked, 'capture');
    expect(gate.outcome(asked)).toBe('cancelled');
  });

  test('gains nothing by replaying a permitted request and its vote', () => {
    const gate = new Gate();
    const envelope = gate.envelope('demo', [coveted(gate)]);
    const [asked] = gate.record(envelope);
    const vote = gate.envelope('admin', [gate.ballot(asked)]);
    gate.record(vote);
    gate.run();
    gate.record(envelope, vote);
    // The others get as far as they can before the AEGIS-key signer calls it a repeat.
    gate.runWithout('signer-aegis');
    gate.run();
    for (const type of ['release.attested', 'release.permitted', 'lease.granted'] as const)
      expect(gate.events(type)).toHaveLength(1);
    for (const name of SERVICES) {
      const { state, open } = gate.service(name).runtime.cell;
      expect([name, state.versions.revision, open.size]).toEqual([name, 1, 0]);
    }
  });
});

describe("a lens's key", () => {
  test('cannot approve what the policy refuses', () => {
    const gate = new Gate();
    const [asked] = gate.send('demo', coveted(gate, 'elsewhere'));
    gate.judge(asked, { policy: 'approve' });
    expectNoEffect(gate, asked, 'lens-policy');
    expect(gate.outcome(asked)).toBe('denied');
  });

  test('cannot outvote a veto by voting again', () => {
    const gate = new Gate({
      tiers: { dev: { approvals: 1 } },
      limits: [{ name: 'small', resources: 'dev/**', sum: '2', max: 1, window: '1h' }],
    });
    const [asked] = gate.send('demo', coveted(gate, 'dev/web'));
    for (let again = 0; again < 3; again++) gate.judge(asked, { risk: 'approve' });
    expectNoEffect(gate, asked, 'lens-risk');
  });

  test('that forks its chain counts as an error, and its honest process falls silent', () => {
    const gate = new Gate({ tiers: { prod: { people: 1, approvals: 2 } } });
    const [first] = gate.send('demo', coveted(gate, 'dev/web'));
    const payload = { ...about(first), policy: 0, vote: 'deny', reasons: [] } as const;
    const fork = gate.seal('lens-risk', [{ type: 'lens.voted', payload }]);
    gate.judge(first, { risk: 'approve' });
    gate.publish('lens-risk', fork);
    const waiting = gate.ask({ resource: 'prod/web' });
    gate.run();
    expect(gate.ending(first)?.reasons).toContain(
      'risk (error): it forked its chain and is quarantined',
    );
    expect(gate.outcome(waiting)).toBe('pending');
    expect(gate.messages.filter(({ writer }) => writer === 'lens-risk')).toHaveLength(2);
  });
});

test("the quorum's key cannot approve what lacks a person", () => {
  const gate = new Gate();
  const [asked] = gate.send('demo', coveted(gate));
  gate.announce(asked, 'approved');
  expectNoEffect(gate, asked, 'quorum');
  expect(gate.events('release.attested')).toEqual([]);
});

test.each(['prod/web', 'elsewhere'])('the Cortex key alone cannot permit %s', (resource) => {
  const gate = new Gate();
  const [asked] = gate.send('demo', coveted(gate, resource));
  gate.attest(asked);
  expectNoEffect(gate, asked, 'signer-cortex');
});

describe('the AEGIS key', () => {
  /** A release that the Cortex key has honestly attested. */
  function attested() {
    const gate = new Gate();
    const [asked] = gate.send('demo', coveted(gate, 'dev/web'));
    gate.runWithout('signer-aegis');
    expect(gate.events('release.attested')).toHaveLength(1);
    return { gate, asked };
  }

  test('cannot permit alone, nor make a permit that verifies offline', () => {
    const gate = new Gate();
    const envelope = gate.envelope('demo', [coveted(gate)]);
    const [asked] = gate.record(envelope);
    const payload = { ...about(asked), config: 0, expires_ms: gate.clock.nowMs() + HOUR_MS };
    const cortex = proveEvent(
      gate.block(gate.write('signer-aegis', { type: 'release.attested', payload }).sequence),
      0,
    );
    gate.permit(asked);
    const aegis = proveEvent(gate.block(gate.messages.length), 0);
    expectNoEffect(gate, asked, 'signer-aegis');
    const permit = {
      format: 'aegis-permit/1',
      agent: 'demo',
      request: envelope.requests[0],
      cortex,
      aegis,
      lineage: [],
    };
    expect(() => checkPermit(permit, gate.trust)).toThrow(/permit\.cortex/);
  });

  test.each(['old', 'new'])(
    'cannot use an attestation from before a change of policy, naming the %s one',
    (named) => {
      const { gate, asked } = attested();
      gate.change(policyChange({ rules: [{ name: 'stop', resources: 'dev/**', deny: 'no' }] }));
      gate.permit(asked, { config: named === 'old' ? 0 : 1 });
      expectNoEffect(gate, asked, 'signer-aegis');
    },
  );

  test('cannot use an attestation that has expired', () => {
    const { gate, asked } = attested();
    gate.clock.advance(HOUR_MS);
    gate.permit(asked);
    expectNoEffect(gate, asked, 'signer-aegis');
  });

  test.each([
    ['a freeze', { kind: 'freeze', scope: { prefixes: ['dev'] }, nonce: 'n' }, 'frozen by sre'],
    ['a revocation', { kind: 'revoke', target: { type: 'agent', id: 'demo' } }, 'revoked by sre'],
  ] as const)('cannot permit after it has recorded %s', (_, stop, reason) => {
    const { gate, asked } = attested();
    const { cell, requests, ...signed } = gate.envelope('sre', [stop]);
    const payload = { ...signed, text: requests[0], received_ms: gate.clock.nowMs() };
    gate.write('signer-aegis', { type: 'stop.ordered', payload });
    gate.permit(asked);
    expectNoEffect(gate, asked, 'signer-aegis');
    expect(gate.ending(asked)?.reasons).toEqual([expect.stringContaining(reason)]);
  });

  test.each([
    ['other changes than the Cortex key', sha256('other')],
    ['no changes', undefined],
  ])('cannot permit by signing %s', (_, changes_root) => {
    const { gate, asked } = attested();
    gate.permit(asked, { changes_root });
    expectNoEffect(gate, asked, 'signer-aegis');
    expect(gate.ending(asked)?.reasons).toEqual([expect.stringContaining('on the same terms')]);
  });

  test('cannot permit a release that it has refused', () => {
    const { gate, asked } = attested();
    gate.refuse(asked);
    gate.permit(asked, { revision: 1 });
    expectNoEffect(gate, asked, 'signer-aegis');
  });

  test('cannot split the readers by calling a new release a repeat', () => {
    const { gate, asked } = attested();
    const [sequence] = gate.view.open.get(asked.release)!.position;
    gate.write('signer-aegis', {
      type: 'release.repeated',
      payload: { release: asked.release, sequence },
    });
    gate.permit(asked, { revision: 1 });
    expectNoEffect(gate, asked, 'signer-aegis');
  });
});

test.each(SERVICES)('the key of %s cannot write the events of the other services', (faulty) => {
  const gate = new Gate();
  const [asked] = gate.send('demo', coveted(gate));
  const signed = { ...about(asked), config: 0, expires_ms: gate.clock.nowMs() + HOUR_MS };
  gate.write(
    faulty,
    { type: 'lens.voted', payload: { ...about(asked), policy: 0, vote: 'approve', reasons: [] } },
    { type: 'quorum.tallied', payload: { ...about(asked), policy: 0, result: 'approved' } },
    { type: 'release.attested', payload: signed },
    { type: 'release.permitted', payload: { ...signed, revision: 1 } },
  );
  expectNoEffect(gate, asked, faulty);
});
