import { expect, test } from 'vitest';
import { policyChange, TestCell } from '../testing/index.ts';
import {
  authenticStop,
  cancellerOf,
  checkConfigChanges,
  MemoryStore,
  Statements,
} from './index.ts';

// Capture's key records all of these unchecked, so the door is no help here.

function withAuditor() {
  const cell = new TestCell();
  cell.change(cell.identity('auditors', 'auditor', { groups: ['sre'] }));
  return cell;
}

test("an auditor's release is denied, even under a rule for everyone", () => {
  const cell = withAuditor();
  const asked = cell.ask({ as: 'auditor' });
  cell.lensesApprove(asked);
  expect(cell.tally(asked)).toMatchObject({
    result: 'denied',
    denials: [expect.stringContaining('auditor is an auditor')],
  });
});

test("an auditor's vote, cancellation and stop count for nothing", () => {
  const cell = withAuditor();
  const asked = cell.ask({ resource: 'prod/web' });
  cell.lensesApprove(asked);
  cell.vote('auditor', asked);
  cell.vote('auditor', asked, 'deny');
  cell.cancel('auditor', asked);
  expect(cell.tally(asked).result).toBe('waiting');
  expect(cancellerOf(cell.view, cell.view.open.get(asked.release))).toBeUndefined();
  cell.vote('admin', asked);
  expect(cell.tally(asked).result).toBe('approved');

  const { requests, ...envelope } = cell.envelope('auditor', [
    { kind: 'freeze', scope: {}, nonce: 'n' },
  ]);
  const order = { ...envelope, text: requests[0], received_ms: cell.clock.nowMs() };
  expect(() => authenticStop(cell.view, order)).toThrow('only an operator');
});

test('an auditor does not keep the policy changeable, and shares no name or key', () => {
  const cell = withAuditor();
  const check = (change) =>
    checkConfigChanges(cell.view.state.configuration, [change], cell.clock.nowMs()).join();
  const rule = { name: 'config', resources: 'aegis/**', tier: 'dev' };
  const everyone = { everyone: { people: 3, approvers: '*' } };
  for (const policy of [
    {
      rules: [
        { ...rule, who: 'group:auditors' },
        { name: 'rest', resources: 'aegis/**', deny: 'no' },
      ],
    },
    { rules: [{ ...rule, tier: 'everyone' }], tiers: everyone },
  ])
    expect(check(policyChange(policy))).toContain('nobody could change the policy');
  expect(check(cell.identity('operators', 'alias', { keyOf: 'auditor' }))).toContain(
    'belongs to auditor',
  );
  expect(check(cell.identity('agents', 'auditor', { keyOf: 'new' }))).toContain(
    'name of an auditor',
  );
});

test("only statements that are signed, and within their filer's role, are listed", () => {
  const cell = withAuditor();
  const { release } = cell.grant(cell.ask({ as: 'admin' }));
  const statements = new Statements(cell.view, new MemoryStore());
  const finding = {
    kind: 'statement',
    type: 'finding',
    against: { type: 'release', id: release },
    text: 'Odd',
  };
  const ruling = { ...finding, type: 'ruling', decision: 'upheld' };
  cell.send('demo', finding);
  cell.send('auditor', finding, finding, ruling);
  cell.send('admin', ruling);
  cell.record({ ...cell.envelope('sre', [finding]), requests: [JSON.stringify(ruling)] });
  cell.send('second-operator', ruling);
  expect(cell.view.past.releases.get(release)).toBeDefined();
  expect([...statements.about(release)].map(({ by, type }) => [by, type])).toEqual([
    ['auditor', 'finding'],
    ['second-operator', 'ruling'],
  ]);
});
