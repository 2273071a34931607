import { randomHex, signEnvelope } from '@aegis/evidence';
import { incidentId, planRequest } from '@aegis/protocol';
import { ROLE_OF, rulesSchema } from '@aegis/protocol/deliberation';
import { TestCell } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import * as say from '../libs/swarm/testing/index.ts';
import { auditOf, seal } from './support/audit-kit.ts';

const DEBATE = ['observe', 'assess', 'view', 'critique'];

function newCell(): TestCell {
  return new TestCell({
    tiers: { risky: { lenses: ['policy', 'swarm'] } },
    rules: [{ name: 'plans', who: 'swarm', resources: 'incidents/**', tier: 'prod' }],
  });
}

function deliberate(cell: TestCell, id: string, level, stages: string[]): void {
  const rules = rulesSchema.parse({ context: false });
  cell.write('lens-swarm', { type: 'case.opened', payload: { case: id, rules } });
  const cost = {
    model: 'm',
    prompt_hash: randomHex(32),
    tokens: { input: 1, output: 1 },
    duration_ms: 1,
  };
  for (const stage of stages) {
    const record = { ...cost, stage, role: ROLE_OF[stage], output: say.agreeing(level)[stage] };
    cell.write('lens-swarm', { type: 'case.staged', payload: { case: id, record } });
  }
}

async function findings(cell: TestCell) {
  seal(cell);
  const { violations, recomputed } = await auditOf(cell);
  return { cases: recomputed.cases, problems: violations.listed.map(({ message }) => message) };
}

test.each([
  ['follows from its stages', 'low', DEBATE, 1, []],
  ['contradicts its stages', 'high', DEBATE, 1, ['its recorded stages come to deny']],
  ['comes before the Critic', 'low', DEBATE.slice(0, 2), 0, ['come to no conclusion']],
  [
    'skips a stage',
    'low',
    ['observe', 'assess', 'critique'],
    0,
    ['critique was not due', 'no conclusion'],
  ],
  ['has no case', 'low', undefined, 0, ['it had no case']],
])("the swarm's approval %s", async (_, level, stages, cases, problems) => {
  const cell = newCell();
  const asked = cell.ask({ resource: 'risky/db' });
  if (stages) deliberate(cell, asked.release, level, stages);
  cell.judge(asked, { swarm: 'approve' });
  expect(await findings(cell)).toEqual({
    cases,
    problems: problems.map((words) => expect.stringContaining(words)),
  });
});

test.each([
  ["Commander's", say.PLAN, []],
  ['another', { ...say.PLAN, deployment: 'Nobody.' }, [expect.stringContaining('does not give')]],
])('the plan that the swarm asks for is %s', async (_, plan, problems) => {
  const cell = newCell();
  const attachments = [{ name: 'incident', hash: randomHex(32) }];
  cell.send('demo', { kind: 'assess', idempotency_key: 'k', attachments });
  const id = incidentId(cell.trust.cell, 'demo', 'k');
  deliberate(cell, id, 'high', [...DEBATE, 'plan']);
  const requests = [JSON.stringify(planRequest(id, { plan, level: 'high' }))];
  const draft = {
    cell: cell.trust.cell,
    agent: 'swarm',
    issuedAtMs: cell.clock.nowMs(),
    validForMs: 1000,
    requests,
  };
  const [asked] = cell.record(signEnvelope(draft, cell.key('lens-swarm')));
  cell.judge(asked, { policy: 'approve' });
  expect(await findings(cell)).toEqual({ cases: 1, problems });
});
