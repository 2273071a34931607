import { execFile } from 'node:child_process';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';

const runSchema = z.object({
  model: z.string(),
  case_id: z.string(),
  run_id: z.int(),
  tool_sequence: z.array(z.string()),
});

/** One model's work on one case. */
export type Run = z.infer<typeof runSchema>;

/** Unpacks DFAH-Bench's logs into `dir`, and gives each model's runs. */
export async function readRuns(archive: string, dir: string): Promise<Map<string, Run[]>> {
  await mkdir(dir);
  await promisify(execFile)('tar', ['-xf', archive, '-C', dir]);
  const names = (await readdir(dir, { recursive: true })).filter((name) => name.endsWith('.json'));
  const runs = new Map<string, Run[]>();
  for (const name of names.sort()) {
    const run = parseRun(name, await readFile(join(dir, name)));
    const ofModel = runs.get(run.model) ?? [];
    runs.set(run.model, ofModel);
    ofModel.push(run);
  }
  if (![...runs.values()].flat().some((run) => run.tool_sequence.length > 0)) {
    throw new Error(`${archive} holds no log with a tool call`);
  }
  return runs;
}

function parseRun(name: string, bytes: Uint8Array): Run {
  try {
    return runSchema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch (cause) {
    const why = cause instanceof z.ZodError ? z.prettifyError(cause) : (cause as Error).message;
    throw new Error(`${name} is not a DFAH-Bench log: ${why}`, { cause });
  }
}
