import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { agent, operator, problemsIn, subject } from './fixtures.ts';
import { compilePolicy, STARTER_POLICY } from './index.ts';

const starter = compilePolicy(STARTER_POLICY);
const switchOn = (text) => text.replace(/^( *)#> /gm, '$1');

it.each([
  [agent('demo'), 'dev', 'demo-token', 'automatic'],
  [operator('admin'), 'dev/a/b', undefined, 'automatic'],
  [agent('demo'), 'prod/web', 'demo-token', 'reviewed'],
  [operator('admin'), 'prod/web', undefined, 'reviewed'],
  [operator('admin'), 'aegis/policy', undefined, 'automatic'],
  [operator('second-operator'), 'aegis/policy', undefined, 'refused'],
  [agent('demo'), 'aegis/agents/demo', undefined, 'refused'],
  [agent('demo'), 'dev/web', 'other-token', 'refused'],
  [operator('admin'), 'staging/web', undefined, 'refused'],
])('sends %j on %s with %s to %s', (requester, resource, credential, name) => {
  const release = subject({ requester, resource, credential });
  const people = name === 'reviewed' ? 1 : 0;
  expect(starter.judge(release).tiers).toMatchObject([{ name, people, escalate: undefined }]);
  expect(starter.limitsFor(release)).toEqual({ charges: [], refusals: [], untilMs: undefined });
});

it("lets admin alone decide the swarm's plans", () => {
  const requester = { name: 'swarm', kind: 'swarm', groups: [] } as const;
  const [tier] = starter.judge(subject({ requester, resource: 'incidents/1' })).tiers;
  expect(tier.people).toBe(1);
  expect(tier.mayApprove(operator('admin'))).toBe(true);
  expect(tier.mayApprove(operator('second-operator'))).toBe(false);
  expect(starter.judge(subject({ resource: 'incidents/1' })).refusals).toHaveLength(1);
});

it('compiles with any one example switched on', () => {
  const examples = STARTER_POLICY.match(/(?:^ *#> .*\n)+/gm);
  expect(examples).toHaveLength(4);
  for (const example of examples)
    expect(problemsIn(STARTER_POLICY.replace(example, switchOn))).toEqual([]);
});

it('has examples that do what their comments say', () => {
  const policy = compilePolicy(switchOn(STARTER_POLICY));
  const refund = (params) => subject({ action: 'refund', resource: 'dev/payments/1', params });
  expect(policy.judge(refund({ amount: 100 })).tiers).toMatchObject([
    { name: 'automatic', escalate: { name: 'reviewed' } },
  ]);
  expect(policy.judge(refund({ amount: 101 })).refusals[0]).toContain('needs a ticket');
  expect(policy.judge(refund({ amount: 101, ticket: 'T-1' })).tiers[0].name).toBe('reviewed');
  expect(policy.limitsFor(refund({ amount: 5, customer: 'c' })).charges).toMatchObject([
    { key: 'c', max: 500_000_000n },
  ]);
  const saturday = subject({ resource: 'prod/web', timeMs: Date.parse('2027-01-09T12:00Z') });
  expect(policy.limitsFor(saturday).refusals[0]).toContain(
    'next opens at 2027-01-11T08:00:00.000Z',
  );
});

it('compiles the example in the manual', () => {
  const manual = readFileSync(new URL('../../../docs/policy.md', import.meta.url), 'utf8');
  expect(problemsIn(/```yaml\n(.*?)```/s.exec(manual)[1])).toEqual([]);
});
