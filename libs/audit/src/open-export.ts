import { EvidenceError, type Trust } from '@aegis/evidence';
import { ExportChecker, type CheckedLine, type Held, type JsonLines } from '@aegis/verifier/export';
import type { ScratchStore } from './scratch-store.ts';

export interface OpenExport {
  /** Call its `end` after the last entry. */
  checker: ExportChecker;
  /** The lines after the starting state, each checked as it is taken. */
  entries: AsyncGenerator<CheckedLine>;
}

/** Reads an export's header, and a range's starting state into the store. */
export async function openExport(
  lines: JsonLines,
  trust: Trust,
  store: ScratchStore,
  held?: Held,
): Promise<OpenExport> {
  const values = (async function* () {
    yield* lines;
  })();
  const first = await values.next();
  if (first.done) throw new EvidenceError('structure', 'the export is empty');
  const checker = new ExportChecker(first.value, trust, held);
  while (checker.header.start) {
    const next = await values.next();
    const line = next.done ? undefined : checker.take(next.value);
    if (line?.is !== 'row') break;
    try {
      store.load(line.row);
    } catch {
      throw new EvidenceError('structure', 'a row of the starting state cannot be read');
    }
    await store.spill();
  }
  const entries = (async function* () {
    for await (const value of values) yield checker.take(value);
  })();
  return { checker, entries };
}
