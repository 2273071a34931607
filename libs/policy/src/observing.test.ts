import { expect, it } from 'vitest';
import { agent, policyOf, subject } from './fixtures.ts';

const watch = { name: 'watch', resources: 'dev/**', deny: 'no', observe: true };
const checked = (check) => ({
  name: 'checked',
  resources: 'dev/**',
  require: { check, message: 'no' },
  tier: 'reviewed',
  observe: true,
});
const later = (more) => ({ name: 'later', resources: '**', ...more });
const change = { changes: [{ delete: 'dev/web/key' }] };

it.each([
  ['a denial alone', [watch], {}, ['observing']],
  [
    'a denial before a rule that needs a person',
    [watch, later({ tier: 'reviewed' })],
    {},
    ['reviewed'],
  ],
  ['a failed check', [checked('false')], {}, ['reviewed']],
  ['a credential', [checked('true')], { credential: 'key' }, ['reviewed']],
  ['a denial before an enforcing one', [watch, later({ deny: 'never' })], {}, undefined],
  [
    'a denial before an enforcing check',
    [watch, { ...checked('false'), observe: false }],
    {},
    undefined,
  ],
  [
    'a change that another rule denies',
    [later({ resources: 'dev/web/key', deny: 'never' }), watch],
    change,
    undefined,
  ],
  ['a change that no rule allows', [{ ...watch, resources: 'dev/web' }], change, undefined],
  ['an error in a check', [checked('params.missing')], {}, undefined],
  ['an error in a condition', [{ ...watch, when: 'params.missing' }], {}, undefined],
])('%s is refused, and leaves these tiers if observed', (_, rules, asked, expected) => {
  const { refusals, tiers, tiersIfObserved } = policyOf({ rules }).judge(subject(asked));
  expect([refusals.length > 0, tiers[0].name]).toEqual([true, 'refused']);
  expect(tiersIfObserved?.map(({ name }) => name)).toEqual(expected);
});

it('an observing rule permits what it would permit, and hides what it would hide', () => {
  expect(policyOf({ rules: [checked('true')] }).judge(subject()).refusals).toEqual([]);
  const policy = policyOf({ rules: [watch, later({ tier: 'automatic' })] });
  expect(policy.mayRead(agent('demo'), 'dev/web')).toBe(false);
});
