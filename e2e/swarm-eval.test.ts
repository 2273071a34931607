import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { agreeing, listen, scriptedModel, selection } from '../libs/swarm/testing/index.ts';
import type { ScriptedModel } from '../libs/swarm/testing/index.ts';
import { ROOT, run } from './support/cell.ts';

const CLI = join(ROOT, 'dist/aegis.js');
const REPORTS = join(ROOT, 'examples/incidents/reports.json');
const HIGH = agreeing('high');
const cwd = mkdtempSync(join(tmpdir(), 'aegis-eval-'));
let model: ScriptedModel;

beforeAll(async () => void (model = await scriptedModel()));
afterAll(async () => {
  await model.close();
  rmSync(cwd, { recursive: true });
});

function evaluate(args: string[], env: object = model.env) {
  return run(process.execPath, [CLI, 'eval', ...args], { cwd, env: { ...env } });
}

it('keeps its finished trials when the server fails, and resumes from them', async () => {
  const args = [REPORTS, '--limit', '4', '--repeats', '2', '--json'];
  model.play({ ...HIGH, observe: [...Array(3).fill(HIGH.observe), new Error('out of memory')] });
  await expect(evaluate(args)).rejects.toMatchObject({
    code: 4,
    stderr: expect.stringContaining('out of memory'),
  });
  appendFileSync(join(cwd, 'aegis-eval.trials.jsonl'), '{"key":"cut sh');

  model.play(HIGH);
  const { stdout, stderr } = await evaluate(args);
  expect(model.requests.filter(({ task }) => task === 'single')).toHaveLength(5);
  expect(stderr).toContain('8/8 flood-02 (critical): single high');
  expect(JSON.parse(stdout)).toMatchObject({
    labels: expect.stringContaining('model-labelled'),
    arms: { swarm: { accuracy: { value: 0.25, cases: 4 }, tokens: { value: 600 } } },
  });
  expect(readFileSync(join(cwd, 'aegis-eval.svg'), 'utf8').match(/<circle/g)).toHaveLength(24);

  model.play(HIGH);
  expect((await evaluate(args.slice(0, -1))).stdout).toMatch(/Accuracy +25% \(5% to 70%\)/);
  expect(model.requests).toEqual([]);
  await evaluate([REPORTS, '--limit', '1'], { ...model.env, AEGIS_MODEL: 'another' });
  expect(model.requests).toHaveLength(6);
});

it('says how to configure a model', async () => {
  await expect(evaluate([REPORTS], {})).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Set AEGIS_MODEL_URL'),
  });
});

it('takes the weather from its own context server', async () => {
  const asked: URL[] = [];
  const meteo = await listen((request, response) => {
    asked.push(new URL(request.url!, meteo.url));
    const hourly = {
      time: ['2026-10-01T17:00'],
      temperature_2m: [9],
      precipitation: [31.5],
      wind_gusts_10m: [null],
    };
    const refusal = { error: true, reason: 'out of allowed range' };
    response.statusCode = asked.length === 1 ? 200 : 400;
    response.end(
      JSON.stringify(
        asked.length === 1 ? { hourly, hourly_units: { precipitation: 'mm' } } : refusal,
      ),
    );
  });
  onTestFinished(meteo.close);
  const args = [CLI, 'context-server', 'weather', '--url', meteo.url];
  const servers = { sky: { command: process.execPath, args, allow: ['weather'] } };
  const place = { latitude: 19.07, longitude: 72.88, time: '2026-10-01T23:00:00+05:30' };
  const cases = [
    { id: 'a', level: 'high', subject: { kind: 'incident', report: 'Rain.', ...place } },
  ];
  writeFileSync(join(cwd, 'swarm.yaml'), JSON.stringify({ servers }));
  writeFileSync(join(cwd, 'cases.json'), JSON.stringify({ cases }));
  model.play({ ...HIGH, select: selection(['sky/weather', {}], ['sky/weather', {}]) });

  await evaluate(['cases.json', '--settings', 'swarm.yaml', '-o', 'weather']);
  expect(asked[0]!.pathname).toBe('/v1/forecast');
  expect(Object.fromEntries(asked[0]!.searchParams)).toMatchObject({
    latitude: '19.07',
    start_hour: '2026-10-01T11:00',
    end_hour: '2026-10-01T20:00',
  });
  const trials = readFileSync(join(cwd, 'weather.trials.jsonl'), 'utf8');
  expect(trials).toContain('2026-10-01T17:00, 9, 31.5, unknown');
  expect(trials).toContain('answered 400: out of allowed range');
});
