import { policyChange, releaseRequest } from '@aegis/protocol/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Gate } from './testing/gate.ts';

const limits = [
  { name: 'refunds', resources: '**', sum: 'params.amount', max: 100, window: '24h' },
];
const refund = (amount: number, resource = 'dev/payments') =>
  releaseRequest({ resource, params: { amount } });

test('100 requests in one block spend a budget and no more', () => {
  const gate = new Gate({ limits });
  const all = gate.record(...Array.from({ length: 100 }, () => gate.envelope('demo', [refund(7)])));
  gate.run();
  expect(all.filter((asked) => gate.outcome(asked) === 'permitted')).toHaveLength(14);
  expect(gate.view.open.size).toBe(0);
});

test('100 requests in many blocks never overspend, however the services interleave', () => {
  const services = [
    'lens-limits',
    'lens-policy',
    'lens-risk',
    'quorum',
    'signer-cortex',
    'signer-aegis',
  ] as const;
  const batch = fc.record({
    amounts: fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 10, maxLength: 10 }),
    steps: fc.shuffledSubarray([...services]),
  });
  fc.assert(
    fc.property(fc.array(batch, { minLength: 10, maxLength: 10 }), (batches) => {
      const gate = new Gate({ limits });
      const all = batches.flatMap(({ amounts, steps }) => {
        const asked = gate.send('demo', ...amounts.map((amount) => refund(amount)));
        for (const name of steps) gate.service(name).step();
        return asked.map((one, index) => ({ one, amount: amounts[index] }));
      });
      gate.run();
      const amountsOf = (outcome) =>
        all.filter(({ one }) => gate.outcome(one) === outcome).map(({ amount }) => amount);
      const spent = amountsOf('permitted').reduce((sum, amount) => sum + amount);
      expect(spent).toBeLessThanOrEqual(100);
      expect(spent + Math.min(...amountsOf('denied'))).toBeGreaterThan(100);
    }),
    { seed: 5, numRuns: 5 },
  );
});

test('a new policy does not let waiting releases spend a budget twice', () => {
  const gate = new Gate({ limits });
  const [first] = gate.send('demo', refund(60, 'prod/payments'));
  gate.run();
  gate.askToChange(policyChange({ limits, risk: { burst: 500 } }));
  gate.run();
  const [second] = gate.send('demo', refund(60));
  gate.vote('admin', first);
  gate.run();
  expect([gate.outcome(first), gate.outcome(second)]).toEqual(['permitted', 'denied']);
});

test('a change window that closes ends a release that still waits', () => {
  const gate = new Gate({
    limits: [{ name: 'hours', resources: 'prod/**', during: { from: '09:00', to: '12:10' } }],
  });
  const asked = gate.ask({ resource: 'prod/web' });
  gate.run();
  gate.clock.advance(600_000);
  gate.vote('admin', asked);
  gate.run();
  expect(gate.outcome(asked)).toBe('expired');
  expect(gate.ending(asked)?.reasons[0]).toBe('it expired at 2027-01-04T12:10:00.000Z');
});
