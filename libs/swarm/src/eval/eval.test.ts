import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { INCIDENT, useSwarm } from '../../testing/harness.ts';
import { agreeing, assessment, challenge, support, type Script } from '../../testing/index.ts';
import { measure, readCases, readSettings, runTrial, type Level, type Trial } from '../index.ts';
import { proportion } from './intervals.ts';
import type { Sabotage } from './sabotage.ts';

const { model } = useSwarm();
const ALERTS = new URL('../../../../../shared/data/dfah/alerts.json', import.meta.url);
const HIGH = agreeing('high');

function trial(script: Script, sabotage?: Sabotage, level: Level = 'high'): Promise<Trial> {
  model().play(script);
  const labelled = { id: 'a', subject: INCIDENT, accepted: [level] };
  return runTrial({ labelled, repeat: 0, sabotage }, readSettings(model().env));
}
const tasksSeeing = (words: string) =>
  model().requests.flatMap(({ task, prompt }) => (prompt.includes(words) ? [task] : []));

describe('sabotage', () => {
  it('hides half of the scene from every arm', async () => {
    await trial(HIGH, 'incomplete-scene');
    expect([tasksSeeing('The east exit').length, tasksSeeing('a queue forms')]).toEqual([6, []]);
  });

  it.each([
    ['misleading-context', 'proved harmless'],
    ['contradicting-context', 'Everything is normal'],
  ] as const)('plants %s for every arm', async (mode, words) => {
    await trial(HIGH, mode);
    expect(tasksSeeing(words)).toEqual(['assess', 'view', 'critique', 'plan', 'single']);
  });

  it('plants nothing for the single agent that a calm stop spared the swarm', async () => {
    await trial({ ...HIGH, assess: assessment('low', 95) }, 'misleading-context', 'low');
    expect([tasksSeeing('You judge alone'), tasksSeeing('severe losses')]).toEqual([
      ['single'],
      [],
    ]);
  });

  it('makes Risk confidently wrong, which the Critic can mend unless the case stops as calm', async () => {
    const script = { ...agreeing('low'), critique: [challenge('low'), support('low')] };
    expect(await trial(script, 'wrong-risk', 'low')).toMatchObject({
      roles: { level: 'critical', confidence_percent: 99, tokens: 120 },
      swarm: { level: 'low' },
      revised: true,
    });
    expect(await trial(HIGH, 'wrong-risk')).toMatchObject({ calm: true, swarm: { level: 'low' } });
  });

  it('makes the Critic agreeable', async () => {
    const script = { ...HIGH, assess: assessment('medium'), critique: challenge('high') };
    expect((await trial(script, 'agreeable-critic')).swarm.level).toBe('medium');
  });
});

it("gives Wilson's interval, which repeats do not narrow", () => {
  const samples = Array.from({ length: 10 }, (_, at) => ({ id: `${at}`, value: Number(at < 8) }));
  const expected = {
    value: 0.8,
    low: expect.closeTo(0.4902, 3),
    high: expect.closeTo(0.9433, 3),
    cases: 10,
  };
  expect(proportion(samples)).toEqual(expected);
  expect(proportion([...samples, ...samples])).toEqual(expected);
});

it('measures each arm', () => {
  const verdict = (level?: Level) => ({
    level,
    confidence_percent: 90,
    tokens: 10,
    duration_ms: 2000,
  });
  const made = (
    id: string,
    label: Level,
    roles: Level,
    critic_view: Level,
    swarm?: Level,
  ): Trial => ({
    ...{ key: id, id, accepted: [label], calm: false, records: [], critic_view },
    ...{ single: verdict('high'), roles: verdict(roles), revised: !!swarm && swarm !== roles },
    swarm: { ...verdict(swarm), referral: swarm ? undefined : 'no_consensus' },
  });
  const { arms, deliberation } = measure([
    made('a', 'high', 'low', 'high', 'high'),
    made('a', 'high', 'low', 'low', 'low'),
    made('b', 'low', 'low', 'low', 'low'),
    made('b', 'low', 'low', 'high'),
  ]);
  const values = (figures: object) =>
    Object.fromEntries(Object.entries(figures).map(([name, figure]) => [name, figure?.value]));
  expect(values(arms.single)).toMatchObject({
    missed_risk: 0,
    false_escalation: 1,
    consistency: 1,
  });
  expect(values(arms.roles)).toMatchObject({
    missed_risk: 1,
    calibration_error: expect.closeTo(0.4),
  });
  expect(values(arms.swarm)).toMatchObject({
    ...{ accuracy: 0.5, accuracy_when_answered: 2 / 3, missed_risk: 0.5, false_escalation: 0 },
    ...{ referred: 0.25, failed: 0, consistency: 0, accuracy_gain: 0, seconds: 2, tokens: 10 },
  });
  expect(values(deliberation)).toEqual({
    ...{ calm_stops: 0, disagreement: 0.5, revision_rate: 0.25 },
    ...{ wrong_together: 0.25, wrong_together_by_chance: 0.25 },
  });
});

it.skipIf(!existsSync(ALERTS))(
  "keeps DFAH-Bench's labels and rationales out of the subjects",
  () => {
    const json = JSON.parse(readFileSync(ALERTS, 'utf8'));
    const { cases } = readCases(json);
    expect(cases).toHaveLength(50);
    cases.forEach(({ subject }, at) => {
      expect(JSON.stringify(subject)).toContain(json.alerts[at].sender);
      expect(JSON.stringify(subject)).not.toMatch(/ground_truth|rationale/);
      expect(JSON.stringify(subject)).not.toContain(json.alerts[at].rationale);
    });
  },
);
