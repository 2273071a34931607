import { maySend, requestSchema, type RequestOf } from '@aegis/protocol';
import { policyChange, type Asked } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import { Gate } from './testing/gate.ts';

const TIERS = {
  own: { lenses: ['policy', 'fraud'], escalate: 'prod' },
  manned: { lenses: ['policy', 'fraud'], people: 1 },
};

function gateWithLens(): Gate {
  const gate = new Gate();
  gate.askToChange(
    gate.identity('lenses', 'fraud'),
    gate.identity('lenses', 'bystander'),
    policyChange({ tiers: TIERS }),
  );
  gate.run();
  return gate;
}

function verdict(gate: Gate, asked: Asked, fields = {}): RequestOf<'verdict'> {
  return { ...gate.ballot(asked), kind: 'verdict', reasons: [], ...fields };
}

function outcomeOf(gate: Gate, asked: Asked): string {
  gate.run();
  return gate.outcome(asked);
}

test.each([
  [{ vote: 'approve' }, 'permitted'],
  [{ vote: 'deny' }, 'denied'],
  [{ vote: 'abstain' }, 'denied'],
  [{ vote: 'error' }, 'denied'],
  [{ vote: 'approve', raise: true }, 'pending'],
])('a verdict of %j leaves a release %s', (fields, outcome) => {
  const gate = gateWithLens();
  const asked = gate.ask({ resource: 'own/a' });
  expect(outcomeOf(gate, asked)).toBe('pending');
  gate.send('fraud', verdict(gate, asked, fields));
  expect(outcomeOf(gate, asked)).toBe(outcome);
});

test('silence never permits', () => {
  const gate = gateWithLens();
  const asked = gate.ask({ resource: 'own/a' });
  gate.run();
  gate.wait(31_000);
  expect(gate.ending(asked)).toMatchObject({ outcome: 'expired' });
  expect(gate.ending(asked)!.reasons).toContain('waiting for the fraud lens to vote');
});

test("capture can neither forge a verdict nor use up the lens's one", () => {
  const gate = gateWithLens();
  const [asked, other] = [gate.ask({ resource: 'own/a' }), gate.ask({ resource: 'own/b' })];
  const approval = verdict(gate, asked);
  const denial = gate.envelope('fraud', [verdict(gate, asked, { vote: 'deny' })]);
  const captures = gate.envelope('capture', [approval], { agent: 'fraud' });
  gate.record({ ...denial, requests: captures.requests }, captures, {
    ...captures,
    key: denial.key,
  });
  for (const sender of ['bystander', 'admin', 'demo']) gate.send(sender, approval);
  gate.send('fraud', { ...approval, request: other.request }, { ...approval, policy: 0 });
  gate.announce(asked, 'approved');
  expect(outcomeOf(gate, asked)).toBe('pending');
  expect(gate.events('release.attested').map(({ release }) => release)).not.toContain(
    asked.release,
  );

  gate.record(denial);
  gate.send('fraud', approval);
  expect(outcomeOf(gate, asked)).toBe('denied');
});

test('a new policy voids its verdict', () => {
  const gate = gateWithLens();
  const asked = gate.ask({ resource: 'manned/a' });
  gate.send('fraud', verdict(gate, asked));
  gate.askToChange(policyChange({ tiers: TIERS, risk: { burst: 5 } }));
  gate.run();
  gate.vote('admin', asked);
  expect(outcomeOf(gate, asked)).toBe('pending');
  gate.send('fraud', verdict(gate, asked));
  expect(outcomeOf(gate, asked)).toBe('permitted');
});

test('it is never a person, and may send nothing else', () => {
  const gate = gateWithLens();
  const asked = gate.ask({ resource: 'manned/a' });
  gate.send('fraud', verdict(gate, asked), gate.ballot(asked));
  gate.cancel('fraud', asked);
  expect(outcomeOf(gate, asked)).toBe('pending');
  expect(outcomeOf(gate, gate.ask({ as: 'fraud' }))).toBe('denied');
  const kinds = requestSchema.options.map(({ shape }) => shape.kind.value);
  expect(kinds.filter((kind) => maySend({ kind: 'lens' }, kind))).toEqual(['docket', 'verdict']);
  expect(kinds.filter((kind) => maySend({ kind: 'swarm' }, kind))).toEqual(['release', 'download']);
});

test('revoking it voids what it has approved, and nothing waits for it', async () => {
  const gate = gateWithLens();
  const approved = gate.ask({ resource: 'manned/a' });
  gate.send('fraud', verdict(gate, approved));
  await gate.stop({ kind: 'revoke', target: { type: 'lens', id: 'fraud' } });
  const later = gate.ask({ resource: 'own/a' });
  gate.send('fraud', verdict(gate, later));
  expect([outcomeOf(gate, approved), outcomeOf(gate, later)]).toEqual(['denied', 'denied']);
  expect(gate.ending(later)!.reasons[0]).toContain('revoked');
});

test.each([
  ["takes a built-in lens's name", (gate) => gate.identity('lenses', 'policy'), 'built in'],
  ["takes the swarm's name", (gate) => gate.identity('agents', 'swarm'), 'built in'],
  [
    "takes an operator's key",
    (gate) => gate.identity('lenses', 'x', { keyOf: 'admin' }),
    'belongs to admin',
  ],
  [
    'removes a lens in use',
    () => ({ delete: 'aegis/lenses/fraud' }),
    'the policy names the lens fraud',
  ],
  [
    'names no registered lens',
    () => policyChange({ tiers: { own: { lenses: 'frad' } } }),
    'did you mean "fraud"',
  ],
])('a change that %s is denied', (_, change, reason) => {
  const gate = gateWithLens();
  const asked = gate.askToChange(change(gate));
  expect(outcomeOf(gate, asked)).toBe('denied');
  expect(gate.ending(asked)!.reasons.join()).toContain(reason);
});
