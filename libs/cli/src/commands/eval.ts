import { appendFileSync, existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { parseStrictJson } from '@aegis/evidence';
import * as swarm from '@aegis/swarm';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { checkWritable, PRIVATE_FILE, writeOutput } from '../files.ts';
import { nameOf, readParsed, readText } from '../input.ts';
import { printProgress, type Result } from '../terminal/output.ts';
import { countOf } from '../terminal/units.ts';
import { metricLines, trialProgress } from '../views/evaluation.ts';

const MAX_CASES_BYTES = 32 * 1024 * 1024;

interface Flags {
  settings?: string;
  repeats: number;
  limit?: number;
  sabotage?: string;
  output: string;
}

export async function evaluate(_context: Context, file: string, flags: Flags): Promise<Result> {
  const sabotage = swarm.SABOTAGE_MODES.find((mode) => mode === flags.sabotage);
  if (sabotage !== flags.sabotage) {
    throw new CliError('usage', `--sabotage takes one of ${swarm.SABOTAGE_MODES.join(', ')}`);
  }
  const json = await readParsed(file, parseStrictJson, MAX_CASES_BYTES);
  const { labels, cases } = explained(nameOf(file), () => swarm.readCases(json));
  const yaml = flags.settings && (await readText(flags.settings));
  const settings = explained(flags.settings, () => swarm.readSettings(process.env, yaml));
  const files = { trials: `${flags.output}.trials.jsonl`, plot: `${flags.output}.svg` };
  Object.values(files).forEach(checkWritable);

  const chosen = cases.slice(0, flags.limit);
  const saved = await savedTrials(files.trials);
  const trials: swarm.Trial[] = [];
  for (let repeat = 0; repeat < flags.repeats; repeat++) {
    for (const labelled of chosen) {
      const plan = { labelled, repeat, sabotage };
      const earlier = saved.get(swarm.trialKey(plan, settings));
      const trial = earlier ?? save(files.trials, await swarm.runTrial(plan, settings));
      trials.push(trial);
      const position = `${trials.length}/${chosen.length * flags.repeats}`;
      printProgress(`${position} ${trialProgress(trial)}${earlier ? ' (saved earlier)' : ''}`);
    }
  }

  const metrics = swarm.measure(trials);
  const models = Object.fromEntries(
    Object.entries(settings.models).map(([role, { name }]) => [role, name]),
  );
  const title = [
    `${basename(nameOf(file))}: ${countOf(chosen.length, 'case')}`,
    countOf(flags.repeats, 'repeat'),
    ...new Set(Object.values(models)),
    ...(sabotage ? [`sabotage: ${sabotage}`] : []),
  ].join(', ');
  writeOutput(files.plot, swarm.plot(metrics, title));
  const run = { cases: chosen.length, repeats: flags.repeats, sabotage: sabotage ?? null };
  return {
    json: { ...run, labels, models, ...metrics, files },
    text: [
      title,
      `Labels: ${labels}`,
      '',
      ...metricLines(metrics),
      '',
      `The plot is ${files.plot}, and every trial is in ${files.trials}.`,
    ],
  };
}

function explained<T>(file: string | undefined, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof swarm.SwarmError)) throw error;
    if (!file || error.code === 'no_model') throw new CliError('usage', error.message);
    throw new CliError('bad_file', `${file}: ${error.message}`);
  }
}

async function savedTrials(path: string): Promise<Map<string, swarm.Trial>> {
  const trials = new Map<string, swarm.Trial>();
  if (!existsSync(path)) return trials;
  let isTorn = false;
  for await (const line of (await open(path)).readLines()) {
    try {
      const trial = swarm.trialSchema.parse(JSON.parse(line));
      trials.set(trial.key, trial);
      isTorn = false;
    } catch {
      // A crash cut this line short, so its trial runs again.
      isTorn = line !== '';
    }
  }
  if (isTorn) appendFileSync(path, '\n');
  return trials;
}

/** A server that is down says nothing about its model, so that ends the run and is not scored. */
function save(path: string, trial: swarm.Trial): swarm.Trial {
  if ([trial.swarm, trial.single].some(({ referral }) => referral === 'model_error')) {
    const last = trial.records.at(-1);
    const cause = last && 'failure' in last ? `: ${last.failure.message}` : '';
    throw new CliError('unavailable', `the model's server failed on ${trial.id}${cause}`, {
      hint: 'Check the server, then run the same command: it resumes after the last finished trial.',
    });
  }
  appendFileSync(path, `${JSON.stringify(trial)}\n`, { mode: PRIVATE_FILE });
  return trial;
}
