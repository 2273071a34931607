import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EvidenceError, peekCheckpoint, type Trust } from '@aegis/evidence';
import { loadJson } from '@aegis/ledger/files';
import { DraftFile, Source, type SourceOptions } from '@aegis/verifier';
import { readValues, verifyExport, type CheckedExport } from '@aegis/verifier/export';
import { CellError } from '../error.ts';
import type { WitnessPaths } from './folder.ts';

/** What the service has committed of a copy. */
export interface CopySummary {
  messages: number;
  bytes: number;
  invalid_messages: number;
  restores: number;
  last_message_at?: string;
  checkpoint?: { note: string; origin: string };
  checkpoint_key?: string;
}

export function readSummary(copyDir: string): CopySummary | undefined {
  return loadJson(join(copyDir, 'copy.json')) as CopySummary | undefined;
}

export function readCosigned({ checkpointFile }: WitnessPaths): string | undefined {
  return existsSync(checkpointFile) ? readFileSync(checkpointFile, 'utf8') : undefined;
}

export interface CopyOptions extends Pick<SourceOptions, 'onProgress'> {
  /** The cell's version, which was kept at an alarm. */
  theirs?: boolean | undefined;
}

/**
 * A copy as the values of an export, which ends at the last cosigned checkpoint, and then the messages
 * stored since. The witness may be running.
 */
export async function* readCopy(
  paths: WitnessPaths,
  { theirs, onProgress }: CopyOptions,
): AsyncGenerator<object> {
  const dir = theirs ? paths.theirsDir : paths.copyDir;
  // In this order, the summary covers the note.
  const cosigned = theirs ? undefined : readCosigned(paths);
  const summary = readSummary(dir);
  const note = cosigned ?? summary?.checkpoint?.note;
  if (!summary?.bytes || note === undefined)
    throw new CellError('not_a_witness', `There is no copy with a checkpoint in ${dir}.`);
  const { size } = peekCheckpoint(note);
  const file = join(dir, 'ledger.jsonl');
  const stream = createReadStream(file, { end: summary.bytes - 1 });
  const source = new Source(file, stream, { onProgress }, summary.bytes);
  let messages = -1;
  try {
    for await (const value of readValues(source)) {
      yield value as object;
      if (++messages === size) yield { checkpoint: note };
    }
  } finally {
    source.close();
  }
  if (messages < Math.max(size, summary.messages))
    throw new EvidenceError('structure', `${file} has lost its end`);
}

/** Writes a copy as an export, and only if it verifies. @throws EvidenceError */
export async function exportCopy(
  paths: WitnessPaths,
  trust: Trust,
  output: string,
  options: CopyOptions,
): Promise<CheckedExport> {
  const draft = new DraftFile(output);
  async function* written(): AsyncGenerator<object> {
    for await (const value of readCopy(paths, options)) {
      draft.write(`${JSON.stringify(value)}\n`);
      yield value;
      if ('checkpoint' in value) return;
    }
  }
  try {
    const checked = await verifyExport(written(), trust);
    draft.commit();
    return checked;
  } finally {
    draft.discard();
  }
}
