import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { policyOf, subject } from './fixtures.ts';

const limit = (settings) => policyOf({ limits: [{ name: 'l', resources: 'dev/**', ...settings }] });

describe('budgets', () => {
  const refunds = limit({
    actions: 'refund',
    per: 'params.customer',
    sum: 'params.amount',
    max: 500,
    window: '24h',
  });
  const refund = (params) => refunds.limitsFor(subject({ action: 'refund', params }));

  it('charges the sum to the key', () => {
    expect(refund({ customer: 'c1', amount: 19.99 })).toEqual({
      charges: [
        { limit: 'l', key: 'c1', amount: 19_990_000n, max: 500_000_000n, windowMs: 86_400_000 },
      ],
      refusals: [],
      untilMs: undefined,
    });
  });

  it('leaves other releases alone', () => {
    expect(refunds.limitsFor(subject())).toEqual({ charges: [], refusals: [], untilMs: undefined });
    expect(limit({ when: false, max: 1, window: '1s' }).limitsFor(subject()).charges).toEqual([]);
  });

  it('gives 42 and "42" one budget', () => {
    expect([42, '42'].map((customer) => refund({ customer, amount: 0 }).charges[0].key)).toEqual([
      '42',
      '42',
    ]);
  });

  it.each([
    [{ customer: 'c', amount: -1 }, 'not negative'],
    [{ customer: 'c', amount: -1e-9 }, 'not negative'],
    [{ customer: 'c', amount: '5' }, 'must give a number'],
    [{ customer: 'c', amount: null }, 'must give a number'],
    [{ customer: 'c' }, '"sum" could not be evaluated: No such key: amount'],
    [{ customer: ['c'], amount: 1 }, '"per"'],
    [{ customer: null, amount: 1 }, '"per"'],
    [{ customer: 'c'.repeat(513), amount: 1 }, 'at most 512'],
  ])('refuses unusable params (%#)', (params, cause) => {
    expect(refund(params)).toMatchObject({
      charges: [],
      refusals: [expect.stringContaining(cause)],
    });
  });

  it.each(['1.0 / 0.0', '0.0 / 0.0'])('refuses the amount %s', (sum) => {
    expect(limit({ sum, max: 1, window: '1s' }).limitsFor(subject()).refusals).toHaveLength(1);
  });

  it('counts a release once, whichever of its names match', () => {
    const changes = [{ delete: 'dev/a' }, { delete: 'dev/b' }];
    expect(
      limit({ max: 10, window: '1m' }).limitsFor(subject({ resource: 'other', changes })).charges,
    ).toMatchObject([{ key: '', amount: 1_000_000n }]);
  });

  it('is not put off by a harmless first name', () => {
    const changes = [
      { set: 'dev/web', document: 1 },
      { set: 'dev/db', document: 9 },
    ];
    const charges = (settings) =>
      limit({ max: 10, window: '1m', ...settings }).limitsFor(subject({ changes })).charges;
    expect(charges({ per: 'resource' }).map(({ key }) => key)).toEqual(['dev/web', 'dev/db']);
    expect(charges({ sum: 'document' })).toMatchObject([{ amount: 9_000_000n }]);
    expect(charges({ when: 'document > 5' })).toHaveLength(1);
  });
});

describe('change windows', () => {
  const office = { days: ['mon', 'tue'], from: '09:00', to: '17:00', zone: 'Europe/Berlin' };
  const night = { days: 'fri', from: '22:00', to: '02:00' };
  const early = { days: 'sun', from: '02:10', to: '02:40', zone: 'Europe/Berlin' };
  const stateAt = (policy, timeMs) => {
    const { refusals, untilMs } = policy.limitsFor(subject({ timeMs }));
    const open = refusals.length === 0;
    return { open, untilMs: open ? untilMs : Date.parse(refusals[0].split('next opens at ')[1]) };
  };

  // Berlin's clocks go forward on 28 March 2027 and back on 31 October, both at 01:00 UTC.
  it.each([
    [office, '2027-01-04T07:59:59.999Z', false, '2027-01-04T08:00Z'],
    [office, '2027-01-04T08:00Z', true, '2027-01-04T16:00Z'],
    [office, '2027-01-05T16:00Z', false, '2027-01-11T08:00Z'],
    [office, '2027-03-26T12:00Z', false, '2027-03-29T07:00Z'],
    [night, '2027-01-09T01:00Z', true, '2027-01-09T02:00Z'],
    [night, '2027-01-08T01:00Z', false, '2027-01-08T22:00Z'],
    [early, '2027-03-21T02:00Z', false, '2027-04-04T00:10Z'],
    [{ ...early, to: '04:00' }, '2027-03-28T00:00Z', false, '2027-03-28T01:00Z'],
    [early, '2027-10-31T00:20Z', true, '2027-10-31T00:40Z'],
    [early, '2027-10-31T00:45Z', false, '2027-10-31T01:10Z'],
    [{ days: ['mon', 'tue'] }, '2027-01-04T12:00Z', true, '2027-01-06T00:00Z'],
    [{ from: '9:00', zone: '-03:30' }, '2027-01-04T12:00Z', false, '2027-01-04T12:30Z'],
    [{}, '2027-01-04T12:00Z', true, undefined],
  ])('%j at %s is open: %s, until %s', (during, time, open, until) => {
    expect(stateAt(limit({ during }), Date.parse(time))).toEqual({
      open,
      untilMs: until && Date.parse(until),
    });
  });

  it('reports the earliest close', () => {
    const limits = ['18:00', '13:00', '15:00'].map((to) => ({
      name: to,
      resources: '**',
      during: { to },
    }));
    expect(policyOf({ limits }).limitsFor(subject()).untilMs).toBe(Date.parse('2027-01-04T13:00Z'));
  });

  it('answers the same whatever it was asked before', () => {
    const reused = limit({ during: office });
    const times = fc.integer({ min: Date.parse('2027-03-20'), max: Date.parse('2027-04-03') });
    fc.assert(
      fc.property(times, (timeMs) => {
        expect(stateAt(reused, timeMs)).toEqual(stateAt(limit({ during: office }), timeMs));
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});
