import type { RequestOf } from '@aegis/protocol';
import { expect, test } from 'vitest';
import type { Planner } from '../../services/rollback/src/planner.ts';
import { Gate } from './testing/gate.ts';

const DEMO_SINCE_1 = { to: { revision: 1 }, scope: { agent: 'demo' } };

function startFleet() {
  const gate = new Gate();
  const write = (as: string, resource: string, document?: string) => {
    const change = document === undefined ? { delete: resource } : { set: resource, document };
    const asked = gate.ask({ as, resource, changes: [change] });
    gate.wait(1);
    return asked;
  };
  const plan = (query: Partial<RequestOf<'plan'>>) =>
    (gate.service('rollback').decider as Planner).plan({ kind: 'plan', scope: {}, ...query });
  const state = () =>
    Object.fromEntries([...gate.view.state.entries()].filter(([name]) => name.startsWith('dev/')));
  write('demo', 'dev/web', 'good');
  return { gate, write, plan, state };
}

test("an agent's changes are undone, and what others have changed since is a conflict", () => {
  const { gate, write, plan, state } = startFleet();
  write('demo', 'dev/web', 'bad');
  write('demo', 'dev/web');
  write('demo', 'dev/new', 'bad');
  write('other', 'dev/theirs', 'theirs');
  write('other', 'dev/earlier', 'theirs');
  write('demo', 'dev/earlier', 'bad');
  write('demo', 'dev/later', 'bad');
  const later = write('other', 'dev/later', 'theirs');
  write('demo', 'dev/between', 'bad');
  const between = write('other', 'dev/between', 'theirs');
  write('demo', 'dev/between', 'worse');

  const { operation, conflicts } = plan(DEMO_SINCE_1);
  expect(conflicts).toEqual([
    { resource: 'dev/later', changed_by: 'other', revision: gate.ending(later).revision },
    { resource: 'dev/between', changed_by: 'other', revision: gate.ending(between).revision },
  ]);
  gate.operate(operation);
  expect(state()).toEqual({
    'dev/web': 'good',
    'dev/theirs': 'theirs',
    'dev/earlier': 'theirs',
    'dev/later': 'theirs',
    'dev/between': 'worse',
  });
  const outcomes = ['demo', 'other'].map((as) => gate.outcome(write(as, 'dev/web', 'next')));
  expect(outcomes).toEqual(['denied', 'permitted']);
});

test("only that agent's leases end, and the plan lists only its deeds", () => {
  const { gate, plan } = startFleet();
  const [own] = ['demo', 'other'].map((as) =>
    gate.ask({ as, action: 'refund', credential: 'demo-token' }),
  );
  gate.run();
  const { operation, cannot_undo } = plan(DEMO_SINCE_1);
  expect(cannot_undo).toMatchObject({ count: 1, sample: [{ release: own.release }] });
  gate.operate(operation);
  expect(gate.events('lease.granted')).toHaveLength(2);
  expect(gate.events('lease.ended')).toMatchObject([{ release: own.release }]);
});

test('a named release is undone unless a later one, even of the same agent, changed its resource', () => {
  const { gate, write, plan, state } = startFleet();
  const releases = [write('demo', 'dev/web', 'bad'), write('demo', 'dev/db', 'bad')];
  write('demo', 'dev/db', 'mended');
  const { operation, conflicts } = plan({ releases: releases.map(({ release }) => release) });
  expect(conflicts).toEqual([{ resource: 'dev/db', changed_by: 'demo', revision: 4 }]);
  gate.operate(operation);
  expect(state()).toEqual({ 'dev/web': 'good', 'dev/db': 'mended' });
});

test.each([
  ['dev/web', 'denied', 'theirs'],
  ['dev/db', 'permitted', 'good'],
])('if another agent changes %s after the plan, the rollback is %s', (name, outcome, document) => {
  const { gate, write, plan, state } = startFleet();
  write('demo', 'dev/web', 'bad');
  const { operation } = plan(DEMO_SINCE_1);
  write('other', name, 'theirs');
  expect([gate.outcome(gate.operate(operation)), state()['dev/web']]).toEqual([outcome, document]);
});

test('a permit that a rollback undid cannot be redeemed, even once the hold is lifted', () => {
  const { gate, write, plan } = startFleet();
  const undone = write('demo', 'dev/web', 'bad');
  const kept = write('other', 'dev/theirs', 'theirs');
  gate.operate(plan(DEMO_SINCE_1).operation);
  gate.operate({ type: 'lift', ids: [...gate.view.controls.holds.keys()] });
  const later = write('demo', 'dev/web', 'mended');
  for (const asked of [undone, kept, later]) gate.send('sre', gate.redemption(asked));
  gate.run();
  expect(gate.events('permit.redeemed').map(({ release }) => release)).toEqual([
    kept.release,
    later.release,
  ]);
  expect(gate.events('redemption.refused')).toMatchObject([
    { release: undone.release, reasons: [expect.stringContaining('undone by a rollback')] },
  ]);
});
