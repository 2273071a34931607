import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { policyChange, TestCell } from '../testing/index.ts';
import { explainMissing, mayVote, type Vote } from './index.ts';

function tallyOf(tiers, [policy, limits, risk], resource = 'dev/web') {
  const cell = new TestCell({ tiers });
  const asked = cell.ask({ resource });
  cell.judge(asked, { policy, limits, risk });
  return { cell, asked, count: cell.tally(asked) };
}

describe('lenses', () => {
  const all = {};
  const twoOfThree = { approvals: 2, veto: [] };
  const withVeto = { approvals: 2, veto: ['limits'] };
  const silent = undefined;

  test.each([
    [all, ['approve', 'approve', 'approve'], 'approved'],
    [all, ['approve', 'approve', silent], 'waiting'],
    [all, ['approve', 'approve', 'abstain'], 'denied'],
    [all, ['approve', 'approve', 'error'], 'denied'],
    [twoOfThree, ['approve', silent, 'approve'], 'approved'],
    [twoOfThree, ['approve', 'deny', 'approve'], 'approved'],
    [twoOfThree, ['approve', 'deny', silent], 'waiting'],
    [twoOfThree, ['abstain', 'error', silent], 'denied'],
    [withVeto, ['approve', silent, 'approve'], 'waiting'],
    [withVeto, ['approve', 'abstain', 'approve'], 'approved'],
    [withVeto, ['approve', 'deny', 'approve'], 'denied'],
    [withVeto, ['approve', 'error', 'approve'], 'denied'],
    [{ lenses: ['policy', 'limits'], veto: [] }, ['approve', silent, 'approve'], 'waiting'],
  ])('in the tier %j, %j is %s', (dev, votes, result) => {
    expect(tallyOf({ dev }, votes).count.result).toBe(result);
  });

  test('a denial names each objection and the count that was missed', () => {
    const { count } = tallyOf({ dev: twoOfThree }, [
      'approve',
      { vote: 'deny', reasons: ['too much'] },
      { vote: 'error', reasons: ['no data'] },
    ]);
    expect(count.denials).toEqual([
      'limits: too much',
      'risk (error): no data',
      'tier dev needs 2 of 3 lenses to approve',
    ]);
  });
});

describe('escalation', () => {
  const tiers = {
    dev: { approvals: 2, escalate: 'prod' },
    prod: { approvals: 2, people: 1, escalate: 'top' },
    top: { people: 2 },
  };
  const names = ({ count }) => count.tiers.map(({ name }) => name);

  test('waits for every lens that could raise', () => {
    expect(tallyOf(tiers, ['approve', 'approve']).count).toMatchObject({
      result: 'waiting',
      silent: ['risk'],
    });
  });

  test.each([{ raise: true }, 'error'])('%j adds one tier', (risk) => {
    const raised = tallyOf(tiers, ['approve', 'approve', risk]);
    expect(names(raised)).toEqual(['dev', 'prod']);
    expect(raised.count.result).toBe('waiting');
  });

  test('never lowers: a raise to an easier tier approves nothing new, and lengthens no permit', () => {
    const cell = new TestCell({
      tiers: {
        dev: { approvals: 2, permit: '1m', escalate: 'easy' },
        easy: { approvals: 1, veto: [], permit: '1h' },
      },
    });
    const vote = fc.constantFrom<Vote>('approve', 'approve', 'deny', 'abstain', 'error');
    fc.assert(
      fc.property(vote, vote, vote, (policy, limits, risk) => {
        const [plain, raised] = [undefined, true].map((raise) => {
          const asked = cell.ask();
          cell.judge(asked, { policy, limits, risk: { vote: risk, raise } });
          return cell.tally(asked);
        });
        expect(raised).toMatchObject({ result: plain.result, permitMs: 60_000 });
      }),
      { seed: 2, numRuns: 40 },
    );
  });
});

describe('people', () => {
  const approved = ['approve', 'approve', 'approve'];

  test('each operator counts once', () => {
    const { cell, asked } = tallyOf({ dev: { people: 2 } }, approved);
    cell.vote('admin', asked);
    cell.vote('admin', asked);
    expect(
      explainMissing(cell.view, cell.view.open.get(asked.release)!, cell.tally(asked)),
    ).toEqual([
      'tier dev needs the approval of 1 more operator other than demo; it can come from second-operator, sre',
    ]);
    cell.vote('sre', asked);
    expect(cell.tally(asked).result).toBe('approved');
  });

  test('only approvers count, for or against', () => {
    const { cell, asked } = tallyOf({ dev: { people: 1, approvers: 'group:sre' } }, approved);
    cell.vote('admin', asked);
    cell.vote('second-operator', asked, 'deny');
    expect(cell.tally(asked).result).toBe('waiting');
  });

  test('one rejection outweighs enough approvals', () => {
    const { cell, asked } = tallyOf({}, approved, 'prod/web');
    cell.vote('admin', asked);
    cell.send('sre', { ...cell.ballot(asked, 'deny'), reason: 'not today' });
    expect(cell.tally(asked)).toMatchObject({
      result: 'denied',
      denials: ['rejected by sre: not today'],
    });
  });

  test("the requester's name and the requester's key each disqualify", () => {
    const { cell, asked, count } = tallyOf({}, approved, 'prod/web');
    const may = (name: string, keyOf: string) =>
      mayVote(cell.view.open.get(asked.release)!, count.tiers[0], {
        name,
        kind: 'operator',
        groups: [],
        keys: [cell.key(keyOf).publicKey],
      });
    expect([may('sre', 'sre'), may('demo', 'sre'), may('sre', 'demo')]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('a broad resource does not carry a change past a narrower rule', () => {
    const cell = new TestCell({ rules: [{ name: 'db', resources: 'dev/db', tier: 'prod' }] });
    const asked = cell.ask({ resource: 'dev', changes: [{ delete: 'dev/db' }] });
    cell.lensesApprove(asked);
    expect(cell.tally(asked)).toMatchObject({
      result: 'waiting',
      unapproved: [{ tier: { name: 'prod' } }],
    });
  });
});

describe('the deadline', () => {
  test("is the tier's, which a lens can bring forward and not put off", () => {
    const startMs = new TestCell().clock.nowMs();
    const deadline = (until_ms?: number) =>
      tallyOf({}, ['approve', { until_ms }]).count.deadlineMs - startMs;
    expect([deadline(), deadline(startMs + 5), deadline(startMs + 60_000)]).toEqual([
      30_000, 5, 30_000,
    ]);
  });

  test('leaves the lenses time to vote again under a new policy', () => {
    const { cell, asked } = tallyOf({}, [], 'prod/web');
    cell.clock.advance(600_000);
    cell.change(policyChange({ tiers: { prod: {} } }));
    expect(cell.tally(asked).deadlineMs).toBe(cell.clock.nowMs() + 10_000);
  });
});
