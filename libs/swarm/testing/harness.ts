import { afterAll, beforeAll } from 'vitest';
import { deliberate, readSettings, summarize } from '../src/index.ts';
import type { DeliberateOptions, StageRecord, Subject } from '../src/index.ts';
import { scriptedModel, type Script, type ScriptedModel } from './scripted-model.ts';

export const INCIDENT: Subject = {
  kind: 'incident',
  report: 'The east exit is shut and a queue forms.',
  place: 'Central station',
  time: '2026-10-01T17:30:00Z',
};

interface Options extends DeliberateOptions {
  subject?: Subject;
  /** The settings file's content. */
  file?: object;
  env?: Record<string, string>;
}

/** One scripted model for a test file, and a way to run a case against it. */
export function useSwarm() {
  let model: ScriptedModel;
  beforeAll(async () => void (model = await scriptedModel()));
  afterAll(() => model.close());
  async function run(
    script: Script,
    { subject = INCIDENT, file = {}, env, ...rest }: Options = {},
  ) {
    model.play(script);
    const settings = readSettings({ ...model.env, ...env }, JSON.stringify(file));
    const opened = { subject, rules: settings.rules };
    const records: StageRecord[] = [];
    const onStage = (record: StageRecord) => void records.push(JSON.parse(JSON.stringify(record)));
    const state = await deliberate(opened, settings, { onStage, ...rest });
    const stages = state.stages.join(' ');
    return { ...summarize(state), opened, records, stages, requests: [...model.requests] };
  }
  return { run, model: () => model };
}
