import { readFileSync } from 'node:fs';
import { replay, replayExport } from '@aegis/audit';
import { readCases, runCases, simulate } from '@aegis/audit/simulate';
import { compilePolicy, STARTER_POLICY } from '@aegis/policy';
import { configResource } from '@aegis/protocol';
import { policyChange, testPolicy, type PolicyParts } from '@aegis/protocol/testing';
import { describe, expect, it } from 'vitest';
import { Gate } from './promises/testing/gate.ts';
import { exportOf } from './support/audit-kit.ts';

const twice = { limits: [{ name: 'twice', resources: 'dev/**', max: 2, window: '1h' }] };
const swarmed = { lenses: ['policy', 'swarm'] };

describe('policy test', () => {
  const run = (cases: object[], parts?: PolicyParts) =>
    runCases(compilePolicy(testPolicy(parts)), readCases(JSON.stringify({ cases })));
  const ask = { who: 'demo', action: 'deploy', resource: 'dev/web' };

  it('passes the example under the starter policy', () => {
    const results = runCases(
      compilePolicy(STARTER_POLICY),
      readCases(readFileSync('examples/policy/cases.yaml', 'utf8')),
    );
    expect(results.map(({ failures }) => failures)).toEqual(Array(6).fill([]));
  });

  it('names each expectation that is not met', () => {
    const wrong = {
      outcome: 'pending',
      rule: 'prod',
      tier: 'prod',
      people: 1,
      approvers: 'admin',
      reason: 'x',
    };
    expect(run([{ ...ask, expect: wrong }])[0]!.failures.map((text) => text.split(':')[0])).toEqual(
      Object.keys(wrong),
    );
  });

  it('does not guess what the swarm would say', () => {
    expect(run([{ ...ask, expect: 'unknown' }], { tiers: { dev: swarmed } })).toMatchObject([
      { passed: true, actual: { people: 0, reasons: ['it needs a vote of the swarm lens'] } },
    ]);
  });

  it('applies budgets, change windows and sensitive parameters', () => {
    const outcomes = (parts: PolicyParts, ...variants: object[]) =>
      run(
        variants.map((variant) => ({ ...ask, ...variant, expect: 'denied' })),
        parts,
      ).map(({ actual }) => actual.outcome);
    const hours = {
      name: 'hours',
      resources: 'dev/**',
      during: { from: '09:00', to: '17:00', zone: 'UTC' },
    };
    const secret = { name: 'secret', resources: 'dev/**', sensitive: ['card'], tier: 'dev' };
    expect(outcomes(twice, { earlier: 1 }, { earlier: 2 })).toEqual(['permitted', 'denied']);
    expect(outcomes({ limits: [hours] }, {}, { time: '2027-01-04T16:30:00-01:00' })).toEqual([
      'permitted',
      'denied',
    ]);
    expect(outcomes({ rules: [secret] }, { params: { a: 1 } }, { params: { card: 1 } })).toEqual([
      'permitted',
      'denied',
    ]);
  });

  it.each([
    ['who: demo', 'who: dmeo', 'line 2: unknown identity "dmeo"; did you mean "demo"'],
    ['dev/web', 'dev//web', 'line 2: the request is malformed: resource'],
    ['denied', 'denyed', 'line 5: outcome: unknown outcome'],
    ['action:', 'actoin:', 'line 3: unknown key "actoin"'],
  ])('gives the line when %s becomes %s', (right, wrong, message) => {
    const text =
      'cases:\n  - who: demo\n    action: deploy\n    resource: dev/web\n    expect: denied\n';
    expect(() => readCases(text.replace(right, wrong))).toThrow(message);
  });
});

describe('policy simulate', () => {
  const under = (gate: Gate, parts: PolicyParts, sinceMs?: number) =>
    replay(gate.trust, gate.messages, simulate(compilePolicy(testPolicy(parts)), sinceMs));
  const kinds = async (gate: Gate, parts: PolicyParts) =>
    (await under(gate, parts)).changes.map(({ resource, kind }) => `${resource} ${kind}`);

  function history(): Gate {
    const gate = new Gate(twice);
    for (const resource of [
      'dev/a',
      'dev/b',
      'dev/c',
      'staging/a',
      'prod/approved',
      'prod/rejected',
    ]) {
      const asked = gate.ask({ resource });
      gate.wait(5000);
      if (resource.startsWith('prod'))
        gate.vote('second-operator', asked, resource === 'prod/approved' ? 'approve' : 'deny');
      gate.wait(100);
    }
    return gate;
  }

  it('finds no change under the policy in force, through races, removals and expiry', async () => {
    const gate = history();
    gate.wait(2 * 3_600_000);
    for (let count = 0; count < 5; count++) gate.ask({ as: 'other', credential: 'demo-token' });
    gate.ask({ resource: 'prod/forgotten' });
    gate.wait(100);
    gate.askToChange({ delete: configResource('agents', 'other') });
    gate.wait(100);
    gate.ask();
    gate.wait(2 * 3_600_000);
    expect(await under(gate, twice)).toMatchObject({ compared: 14, changes: [] });
  });

  it('finds each kind of change', async () => {
    const gate = history();
    expect(await kinds(gate, {})).toEqual(['dev/c now_permitted']);
    expect(await kinds(gate, { limits: [{ ...twice.limits[0], max: 1 }] })).toEqual([
      'dev/b now_denied',
    ]);
    // What the draft denies leaves room in the budget for a later release.
    expect(
      await kinds(gate, { ...twice, rules: [{ name: 'no', resources: 'dev/a', deny: 'no' }] }),
    ).toEqual(['dev/a now_denied', 'dev/c now_permitted']);
    expect(await kinds(gate, { ...twice, tiers: { prod: {} } })).toEqual([
      'prod/approved no_longer_needs_people',
      'prod/rejected now_permitted',
    ]);
    expect(
      await kinds(gate, { ...twice, tiers: { staging: { people: 1 }, prod: { people: 2 } } }),
    ).toEqual(['staging/a now_needs_people', 'prod/approved now_needs_people']);
    expect(await kinds(gate, { ...twice, tiers: { prod: { people: 1, expires: '2s' } } })).toEqual([
      'prod/approved now_denied',
    ]);
  });

  it('knows neither what the swarm would have said, nor misses a person in its place', async () => {
    expect(await kinds(history(), { ...twice, tiers: { staging: swarmed } })).toEqual([
      'staging/a unknown',
    ]);
    const gate = new Gate({ tiers: { dev: swarmed } });
    const asked = gate.ask();
    gate.wait(100);
    gate.vote('second-operator', asked);
    gate.wait(100);
    expect(await kinds(gate, {})).toEqual(['dev/web no_longer_needs_people']);
  });

  it('takes a range, with a release that was open at its start', async () => {
    const gate = new Gate();
    gate.ask({ resource: 'dev/before' });
    const open = gate.ask({ resource: 'prod/open' });
    gate.run();
    gate.wait(60_000);
    const from = { sequence: gate.messages.length + 1 };
    gate.vote('second-operator', open);
    gate.ask({ resource: 'dev/after' });
    gate.run();
    gate.wait(60_000);
    const draft = testPolicy({
      rules: [{ name: 'no', resources: ['dev/**', 'prod/**'], deny: 'no' }],
    });
    const range = await exportOf(gate, { from });
    const { result } = await replayExport(gate.trust, range, simulate(compilePolicy(draft)));
    expect(result.changes.map(({ resource }) => resource).sort()).toEqual([
      'dev/after',
      'prod/open',
    ]);
    expect(result.cannot_know.at(-1)).toContain('before this range');
  });

  it('counts from a time, with the groups that the requester had then', async () => {
    const gate = new Gate();
    gate.ask({ as: 'sre', resource: 'dev/before' });
    gate.wait(1000);
    gate.askToChange(
      {
        set: configResource('operators', 'sre'),
        document: { keys: [gate.key('sre').publicKey], groups: [] },
      },
      policyChange({ risk: { burst: 50 } }),
    );
    gate.wait(1000);
    const sinceMs = gate.clock.nowMs();
    gate.ask({ as: 'sre', resource: 'dev/after' });
    gate.wait(1000);
    const draft = { rules: [{ name: 'no', who: 'group:sre', resources: 'dev/**', deny: 'no' }] };
    expect(await kinds(gate, draft)).toEqual(['dev/before now_denied']);
    expect(await under(gate, draft, sinceMs)).toMatchObject({ compared: 1, changes: [] });
  });
});
