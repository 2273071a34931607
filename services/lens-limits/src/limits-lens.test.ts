import {
  policyChange,
  releaseRequest,
  TestCell,
  type ReleaseFields,
} from '@aegis/protocol/testing';
import { describe, expect, test } from 'vitest';
import { TestService } from '../../../libs/ledger/testing/index.ts';
import { LimitsLens } from './limits-lens.ts';

const MINUTE_MS = 60_000;
const BUDGET = {
  name: 'refunds',
  resources: '**',
  per: 'params.customer',
  sum: 'params.amount',
  max: 100,
  window: '1h',
};

function startLens(...limits: object[]) {
  const cell = new TestCell({ limits });
  const lens = new TestService(
    cell,
    { name: 'lens-limits' },
    ({ cell, parts }) => new LimitsLens(cell, parts.store),
  );
  const refund = (amount: unknown, { params, ...fields }: ReleaseFields = {}) => {
    const asked = cell.ask({ params: { amount, customer: 'a', ...params }, ...fields });
    lens.run();
    const { vote, reasons, until_ms } = cell.events('lens.voted').at(-1)!;
    return { asked, vote, reasons, until_ms };
  };
  return { cell, lens, refund };
}

describe('a budget', () => {
  test('is reserved by a pending release, for its own key only', () => {
    const { refund } = startLens(BUDGET);
    refund(60);
    expect(refund(41).reasons).toEqual([
      'limit refunds for a allows 100 in its window; 60 is spent or reserved, and this asks for 41',
    ]);
    expect(refund(40).vote).toBe('approve');
    expect(refund(100, { params: { customer: 'b' } }).vote).toBe('approve');
  });

  test.each(['denied', 'expired', 'cancelled'] as const)(
    'is given back when the release is %s',
    (outcome) => {
      const { cell, refund } = startLens(BUDGET);
      cell.refuse(refund(100).asked, outcome);
      expect(refund(100).vote).toBe('approve');
    },
  );

  test('stays reserved for as long as the release waits, and is spent from its permit', () => {
    const { cell, refund } = startLens(BUDGET);
    const { asked } = refund(100);
    cell.clock.advance(120 * MINUTE_MS);
    expect(refund(1).vote).toBe('deny');
    cell.grant(asked);
    cell.clock.advance(59 * MINUTE_MS);
    expect(refund(1).vote).toBe('deny');
  });

  test('slides: each amount comes back one window later, and at most one step late', () => {
    const { cell, refund } = startLens(BUDGET);
    cell.grant(refund(70).asked);
    cell.clock.advance(30 * MINUTE_MS);
    cell.grant(refund(30).asked);
    cell.clock.advance(30 * MINUTE_MS - 1);
    expect(refund(1).vote).toBe('deny');
    cell.clock.advance(MINUTE_MS + 1);
    expect([refund(71).vote, refund(70).vote]).toEqual(['deny', 'approve']);
  });

  test('adds fractions exactly, and rounds the smallest up', () => {
    const { cell, refund } = startLens({ ...BUDGET, max: 0.3 });
    cell.grant(refund(0.1).asked);
    expect([refund(0.2).vote, refund(1e-9).vote]).toEqual(['approve', 'deny']);
  });

  test.each([-1, '5', null, 1e300])('refuses the amount %j', (amount) => {
    const { refund } = startLens(BUDGET);
    expect([refund(amount).vote, refund(100).vote]).toEqual(['deny', 'approve']);
  });

  test('without a sum is a rate, also within one block', () => {
    const { cell, lens } = startLens({ name: 'rate', resources: '**', max: 3, window: '1m' });
    cell.send('demo', ...Array.from({ length: 5 }, () => releaseRequest()));
    lens.run();
    expect(cell.events('lens.voted').map(({ vote }) => vote)).toEqual([
      'approve',
      'approve',
      'approve',
      'deny',
      'deny',
    ]);
  });

  test('is not touched by a release that another budget or the policy refuses', () => {
    const { refund } = startLens(BUDGET, {
      ...BUDGET,
      name: 'small',
      resources: 'prod/**',
      max: 5,
    });
    expect(refund(100, { resource: 'prod/web' }).vote).toBe('deny');
    expect(refund(100, { resource: 'elsewhere' }).vote).toBe('deny');
    expect(refund(100).vote).toBe('approve');
  });

  test('is charged for a release that was permitted over its denial', () => {
    const { cell, refund } = startLens(BUDGET);
    cell.grant(refund(101).asked);
    expect(refund(1).vote).toBe('deny');
  });

  test('keeps what was spent across a new policy, and does not count a reservation twice', () => {
    const { cell, lens, refund } = startLens(BUDGET);
    cell.grant(refund(40).asked);
    const { asked } = refund(60);
    cell.change(policyChange({ limits: [BUDGET] }));
    lens.run();
    expect(cell.events('lens.voted').at(-1)).toMatchObject({
      ...asked,
      policy: 1,
      vote: 'approve',
    });
    expect(refund(1).vote).toBe('deny');
  });

  test('whose key is half a character still gets its vote', () => {
    const { refund } = startLens({ ...BUDGET, per: 'params.customer.substring(0, 1)' });
    expect(refund(101, { params: { customer: '😀' } }).vote).toBe('deny');
  });
});

test('an approval inside a change window ends with it, and outside there is none', () => {
  const { cell, refund } = startLens({
    name: 'hours',
    resources: '**',
    during: { from: '09:00', to: '17:00' },
  });
  expect(refund(1)).toMatchObject({ vote: 'approve', until_ms: Date.parse('2027-01-04T17:00Z') });
  cell.clock.advance(300 * MINUTE_MS);
  expect(refund(1)).toMatchObject({
    vote: 'deny',
    reasons: [expect.stringContaining('next opens at 2027-01-05T09:00')],
  });
});
