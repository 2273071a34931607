import { LENSES, type Vote } from '@aegis/protocol';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Gate } from './testing/gate.ts';

const DECIDING = ['quorum', 'signer-cortex', 'signer-aegis', 'custody'] as const;
const SCRIPTED = ['lens-policy', 'lens-limits', 'lens-risk'] as const;
const HOUR_MS = 3_600_000;

const TIERS = {
  dev: { approvals: 3, veto: ['policy', 'limits'], people: 0 },
  prod: { approvals: 3, veto: ['policy', 'limits'], people: 1 },
  majority: { approvals: 2, veto: ['policy'], people: 0 },
  pair: { approvals: 2, veto: ['policy'], people: 2 },
};

type Act =
  | { lens: string; vote: Vote }
  | { operator: string; vote: 'approve' | 'deny' }
  | { step: (typeof DECIDING)[number] }
  | 'cancel'
  | 'expire';

const mostly = <Value>(usual: Value, ...others: Value[]) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, fc.constantFrom(...others));

/** Any voter may stay silent or vote twice, and the services step at any moment in between. */
const acts = fc
  .tuple(
    ...LENSES.map((lens) =>
      mostly<Vote[]>(['approve'], [], ['deny'], ['abstain'], ['error'], ['deny', 'approve']).map(
        (votes) => votes.map((vote) => ({ lens, vote })),
      ),
    ),
    ...['admin', 'second-operator', 'sre'].map((operator) =>
      mostly<string[]>(
        ['approve'],
        [],
        [],
        ['deny'],
        ['approve', 'approve'],
        ['approve', 'deny'],
      ).map((votes) => votes.map((vote) => ({ operator, vote }))),
    ),
    mostly([], ['cancel']),
    mostly([], ['expire']),
    fc.array(fc.record({ step: fc.constantFrom(...DECIDING) }), { maxLength: 16, size: 'max' }),
  )
  .map((groups) => groups.flat() as Act[])
  .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));

/** The rule as the manual states it, for a release that `admin` asked for. */
function allows({ approvals, veto, people }: (typeof TIERS)['dev'], seen: Act[]): boolean {
  if (seen.includes('cancel') || seen.includes('expire')) return false;
  const said = seen as { lens?: string; operator?: string; vote?: Vote }[];
  const first = (name: string) => said.find(({ lens }) => lens === name)?.vote;
  const others = said.filter(({ operator }) => operator && operator !== 'admin');
  return (
    LENSES.filter((lens) => first(lens) === 'approve').length >= approvals &&
    veto.every((lens) => first(lens) === 'approve' || first(lens) === 'abstain') &&
    (people === 0 ||
      (others.every(({ vote }) => vote === 'approve') &&
        new Set(others.map(({ operator }) => operator)).size >= people))
  );
}

test('every order of votes, silence, cancel and expiry gives one outcome, and only approvals permit', () => {
  const gate = new Gate({ tiers: TIERS });
  const outcomes = new Map<string, string>();
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(TIERS)), acts, (tier, script) => {
      const resource = `${tier}/web`;
      const revision = gate.view.state.versions.revision;
      const changes = [{ set: resource, document: revision }];
      const asked = gate.ask({ as: 'admin', resource, changes, credential: 'demo-token' });
      const seen: Act[] = [];
      for (const act of script) {
        if (gate.outcome(asked) === 'pending') seen.push(act);
        if (act === 'cancel') gate.cancel('admin', asked);
        else if (act === 'expire') gate.clock.advance(HOUR_MS);
        else if ('step' in act) gate.service(act.step).step();
        else if ('lens' in act) gate.judge(asked, { [act.lens]: act.vote });
        else gate.vote(act.operator, asked, act.vote);
      }
      gate.runWithout('capture', ...SCRIPTED);
      gate.wait(HOUR_MS, 'capture', ...SCRIPTED);

      const outcome = gate.outcome(asked);
      outcomes.set(asked.release, outcome);
      expect(outcome).not.toBe('pending');
      expect(outcome === 'permitted').toBe(allows(TIERS[tier], seen));
      expect(outcome === 'cancelled').toBe(seen.includes('cancel'));
      expect(gate.view.state.versions.revision).toBe(revision + Number(outcome === 'permitted'));
    }),
    { seed: 20_270_104, numRuns: 400 },
  );

  const releasesIn = (...types) =>
    types.flatMap((type) => gate.events(type).map(({ release }) => release));
  const all = [...outcomes.keys()];
  expect(releasesIn('release.permitted', 'release.refused').sort()).toEqual(all.toSorted());
  expect(releasesIn('lease.granted', 'lease.refused')).toEqual(
    all.filter((id) => outcomes.get(id) === 'permitted'),
  );
  expect(new Set(outcomes.values())).toEqual(
    new Set(['permitted', 'denied', 'expired', 'cancelled']),
  );
});

describe('silence never permits', () => {
  test.each([...SCRIPTED, 'quorum', 'signer-cortex'] as const)(
    'without %s a release expires, and says what it lacked',
    (absent) => {
      const gate = new Gate();
      const asked = gate.ask();
      gate.runWithout(absent);
      gate.wait(29_999, absent);
      expect(gate.outcome(asked)).toBe('pending');
      gate.wait(100, absent);
      gate.run();
      const lacked = absent.startsWith('lens-')
        ? `the ${absent.slice(5)} lens to vote`
        : 'the quorum and the Cortex-key signer';
      expect(gate.ending(asked)).toMatchObject({
        outcome: 'expired',
        reasons: ['it expired at 2027-01-04T12:00:30.000Z', `waiting for ${lacked}`],
      });
    },
  );

  test('a release that no rule matches is denied, with or without the policy lens', () => {
    const gate = new Gate();
    const first = gate.ask({ resource: 'elsewhere' });
    gate.run();
    const second = gate.ask({ resource: 'elsewhere' });
    gate.runWithout('lens-policy');
    gate.wait(30_000, 'lens-policy');
    for (const asked of [first, second]) {
      expect(gate.ending(asked)).toMatchObject({
        outcome: 'denied',
        reasons: [expect.stringContaining('no rule lets')],
      });
    }
  });

  test('a denial that the quorum never announces is still a denial at the timeout', () => {
    const gate = new Gate();
    const asked = gate.ask({ resource: 'prod/web' });
    gate.vote('admin', asked, 'deny');
    gate.wait(HOUR_MS, 'quorum');
    expect(gate.ending(asked)).toMatchObject({ outcome: 'denied', reasons: ['rejected by admin'] });
  });
});

describe('once', () => {
  test('two processes of every service, racing, give one outcome, one change and one lease', () => {
    const gate = new Gate();
    const processes = [...SCRIPTED, ...DECIDING].map((name) => [
      gate.start(name),
      gate.start(name),
    ]);
    gate.ask({ credential: 'demo-token', changes: [{ set: 'dev/web', document: 1 }] });
    for (const pair of [...processes, ...processes]) {
      for (const service of pair) service.read();
      for (const service of pair) service.clock.runDue();
    }
    expect(gate.events('lens.voted')).toHaveLength(3);
    expect(gate.events('release.permitted')).toHaveLength(1);
    expect(gate.events('lease.granted')).toHaveLength(1);
    expect(gate.view.state.versions.revision).toBe(1);
    expect(gate.auditor.skipped).toEqual([]);
  });

  test('one approval releases only the one of many identical requests that it names', () => {
    const gate = new Gate();
    const all = Array.from({ length: 5 }, () => gate.ask({ resource: 'prod/web' }));
    gate.vote('admin', all[2]);
    gate.run();
    expect(all.map((asked) => gate.outcome(asked))).toEqual([
      'pending',
      'pending',
      'permitted',
      'pending',
      'pending',
    ]);
  });
});
