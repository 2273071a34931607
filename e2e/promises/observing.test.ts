import { about, policyChange } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import { Gate } from './testing/gate.ts';

const rules = [{ name: 'trial', resources: ['dev/**', 'prod/**'], deny: 'no', observe: true }];
const endOf = (gate, asked) => [gate.outcome(asked), gate.ending(asked)?.observed ?? false];

test('an observed release is denied, changes nothing and gets no lease', () => {
  const gate = new Gate({ rules });
  const { revision } = gate.view.state.versions;
  const asked = gate.ask({ credential: 'demo-token', changes: [{ set: 'dev/web', document: 1 }] });
  gate.run();
  expect(endOf(gate, asked)).toEqual(['denied', true]);
  expect([gate.events('release.attested'), gate.events('lease.granted')]).toEqual([[], []]);
  expect(gate.view.state.versions.revision).toBe(revision);
});

test.each([
  ['approve', ['denied', true]],
  ['deny', ['denied', false]],
  [undefined, ['expired', false]],
])("a later rule's person is still asked, and says %s", (vote, expected) => {
  const gate = new Gate({ rules });
  const asked = gate.ask({ resource: 'prod/web' });
  gate.run();
  expect(gate.outcome(asked)).toBe('pending');
  if (vote) gate.vote('sre', asked, vote);
  gate.wait(vote ? 0 : 3_600_000);
  expect(endOf(gate, asked)).toEqual(expected);
});

test.each(['policy', 'limits', 'risk'])('an error of the %s lens is not observed away', (lens) => {
  const gate = new Gate({ rules });
  const asked = gate.ask();
  gate.judge(asked, { [lens]: 'error' });
  gate.run();
  expect(endOf(gate, asked)).toEqual(['denied', false]);
});

test.each(['lens-limits', 'signer-cortex'])('without %s it expires', (absent) => {
  const gate = new Gate({ rules });
  const asked = gate.ask();
  gate.runWithout(absent);
  gate.wait(30_000, absent);
  expect(endOf(gate, asked)).toEqual(['expired', false]);
});

test.each([
  { kind: 'freeze', scope: {}, nonce: '1' },
  { kind: 'revoke', target: { type: 'agent', id: 'demo' } },
])('a $kind between the two keys stops it', (stop) => {
  const gate = new Gate({ rules });
  const asked = gate.ask();
  gate.runWithout('signer-aegis');
  const { cell, requests, ...signed } = gate.envelope('sre', [stop]);
  const payload = { ...signed, text: requests[0], received_ms: gate.clock.nowMs() };
  gate.write('signer-aegis', { type: 'stop.ordered', payload });
  gate.run();
  expect(endOf(gate, asked)).toEqual(['denied', false]);
});

test('a policy that starts to enforce voids what the Cortex key had observed', () => {
  const gate = new Gate({ rules });
  const asked = gate.ask();
  gate.runWithout('signer-aegis');
  gate.change(policyChange({ rules: [{ ...rules[0], observe: false }] }));
  gate.run();
  expect(endOf(gate, asked)).toEqual(['denied', false]);
});

test.each([
  ['signer-cortex', 'release.declined', {}],
  ['signer-aegis', 'release.refused', { outcome: 'denied' }],
])('%s alone cannot call a denial observed', (signer, type, more) => {
  const gate = new Gate({ rules });
  const asked = gate.ask({ resource: 'elsewhere' });
  const observed = gate.view.state.versions.config;
  gate.write(signer, { type, payload: { ...about(asked), ...more, observed, reasons: [] } });
  gate.run();
  expect(endOf(gate, asked)).toEqual(['denied', false]);
});
