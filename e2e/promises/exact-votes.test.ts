import { policyChange, releaseRequest } from '@aegis/protocol/testing';
import { describe, expect, test } from 'vitest';
import { Gate } from './testing/gate.ts';

function waitingForAPerson(as = 'demo') {
  const gate = new Gate();
  const asked = gate.ask({ as, resource: 'prod/web' });
  gate.run();
  return { gate, asked };
}

describe('nobody votes on their own request', () => {
  test('under their own name', () => {
    const { gate, asked } = waitingForAPerson('admin');
    gate.vote('admin', asked);
    gate.run();
    expect(gate.outcome(asked)).toBe('pending');
    gate.vote('second-operator', asked);
    gate.run();
    expect(gate.outcome(asked)).toBe('permitted');
  });

  test('under a second name with the same key, which cannot be registered', () => {
    const { gate, asked } = waitingForAPerson();
    const alias = gate.askToChange(gate.identity('operators', 'alias', { keyOf: 'demo' }));
    gate.run();
    gate.record(gate.envelope('demo', [gate.ballot(asked)], { agent: 'alias' }));
    gate.run();
    expect(gate.ending(alias)?.reasons).toEqual([
      'the key given for alias already belongs to demo',
    ]);
    expect(gate.outcome(asked)).toBe('pending');
  });

  test('by moving the key to a new name meanwhile', () => {
    const { gate, asked } = waitingForAPerson();
    const move = gate.askToChange(
      { delete: 'aegis/agents/demo' },
      gate.identity('operators', 'alias', { keyOf: 'demo' }),
    );
    gate.run();
    gate.record(gate.envelope('demo', [gate.ballot(asked)], { agent: 'alias' }));
    gate.run();
    expect([gate.outcome(move), gate.outcome(asked)]).toEqual(['permitted', 'denied']);
  });
});

test.each([
  { action: 'destroy' },
  { resource: 'prod/db' },
  { params: { force: true } },
  { changes: [{ delete: 'prod/web' }] },
  { if_revision: 0 },
  { nonce: 'another' },
])('a vote does not cover the same id with %j', (difference) => {
  const gate = new Gate();
  const shown = releaseRequest({ resource: 'prod/web' });
  const [recorded, approved] = gate.send('demo', { ...shown, ...difference }, shown);
  gate.vote('admin', approved);
  gate.run();
  expect(recorded.release).toBe(approved.release);
  expect(gate.outcome(recorded)).toBe('pending');
});

describe('a change of configuration in flight', () => {
  test('of policy voids the votes, also when they are sent again', () => {
    const gate = new Gate({ tiers: { prod: { people: 2 } } });
    const asked = gate.ask({ resource: 'prod/web' });
    const vote = gate.envelope('sre', [gate.ballot(asked)]);
    gate.record(vote);
    gate.run();
    gate.askToChange(policyChange());
    gate.run();
    gate.record(vote);
    gate.run();
    expect(gate.outcome(asked)).toBe('pending');
    expect(
      gate
        .events('lens.voted')
        .filter(({ release, policy }) => release === asked.release && policy === 1),
    ).toHaveLength(3);

    gate.vote('sre', asked);
    gate.run();
    expect(gate.ending(asked)).toMatchObject({ outcome: 'permitted', policy: 1 });
  });

  test('of policy rules a release that was attested in the same block', () => {
    const gate = new Gate();
    const change = gate.askToChange(
      policyChange({ rules: [{ name: 'stop', resources: 'dev/**', deny: 'stopped' }] }),
    );
    const asked = gate.ask();
    gate.run();
    expect(gate.events('release.attested')).toMatchObject([change, asked]);
    expect(gate.events('release.permitted')).toMatchObject([change]);
    expect(gate.ending(asked)?.reasons).toEqual([expect.stringContaining('stopped')]);
  });

  test('of anything else keeps the votes, and has the release attested again', () => {
    const gate = new Gate();
    gate.askToChange(gate.identity('agents', 'third'));
    const asked = gate.ask({ resource: 'prod/web' });
    gate.vote('sre', asked);
    gate.run();
    expect(gate.outcome(asked)).toBe('permitted');
    expect(
      gate.events('release.attested').filter(({ release }) => release === asked.release),
    ).toMatchObject([{ config: 0 }, { config: 1 }]);
  });

  test.each([
    ['the voter', 'aegis/operators/sre', 'pending'],
    ['the requester', 'aegis/agents/demo', 'denied'],
    ['the credential', 'aegis/credentials/demo-token', 'denied'],
  ])('that removes %s stops the permit', (_, name, outcome) => {
    const gate = new Gate();
    gate.askToChange({ delete: name });
    const asked = gate.ask({ resource: 'prod/web', credential: 'demo-token' });
    gate.vote('sre', asked);
    gate.run();
    expect(gate.outcome(asked)).toBe(outcome);
  });

  test('is checked again after another: two harmless ones cannot lock everyone out together', () => {
    const rules = [{ name: 'shared', who: ['admin', 'sre'], resources: 'aegis/**', tier: 'dev' }];
    const gate = new Gate({ rules });
    const first = gate.askToChange({ delete: 'aegis/operators/sre' });
    const second = gate.askToChange({ delete: 'aegis/operators/admin' });
    gate.run();
    expect(gate.outcome(first)).toBe('permitted');
    expect(gate.ending(second)?.reasons).toEqual([
      expect.stringContaining('nobody could change the policy'),
    ]);
  });
});

test('a lens that raises the tier makes a release wait for a person', () => {
  const gate = new Gate({ tiers: { dev: { escalate: 'prod' } }, risk: { reach: 2, raise_at: 1 } });
  const small = gate.ask({ changes: [{ delete: 'dev/web/1' }] });
  const wide = gate.ask({ changes: [{ delete: 'dev/web/1' }, { delete: 'dev/web/2' }] });
  gate.run();
  gate.wait(60_000);
  expect([gate.outcome(small), gate.outcome(wide)]).toEqual(['permitted', 'pending']);
  gate.vote('admin', wide);
  gate.run();
  expect(gate.outcome(wide)).toBe('permitted');
});

test('a clock set back does not revive a release that has expired', () => {
  const { gate, asked } = waitingForAPerson();
  gate.wait(3_600_000);
  gate.clock.setBack(3_600_000);
  gate.record(gate.envelope('admin', [gate.ballot(asked)]));
  gate.run();
  expect(gate.outcome(asked)).toBe('expired');
  expect(gate.events('release.permitted')).toEqual([]);
});
