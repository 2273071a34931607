import type { Trust } from '@aegis/evidence';
import { lensOf, ordinalKey } from '@aegis/protocol';
import {
  digestLine,
  headerLine,
  LedgerVerifier,
  rowLine,
  stateDigest,
} from '@aegis/verifier/export';
import { Books } from './books/books.ts';
import { AuditError } from './error.ts';
import { DECIDERS } from './judges/judge-block.ts';
import { LOOKAHEAD_BYTES } from './lagging-fold.ts';
import { Replay } from './replay.ts';
import { ScratchStore } from './scratch-store.ts';
import { verified, type Entry, type ReadLedger } from './verified.ts';

export type Bound = { sequence: number } | { timeMs: number };

/** Finds the first checkpoint that reaches a bound, among the messages that it is shown in turn. */
export class RangeEnd {
  /** The last sequence within the bound, once that is known. */
  last: number;

  constructor(private readonly bound: Bound | undefined) {
    this.last = bound && 'sequence' in bound ? bound.sequence : Infinity;
  }

  isSealedBy(entry: Entry): boolean {
    if (this.bound && offsetFrom(this.bound, entry) > 0)
      this.last = Math.min(this.last, entry.message.sequence - 1);
    return (entry.reading.checkpoint?.size ?? -1) >= this.last;
  }
}

/** The first and last message within two bounds. The ledger is read only if one of them is a time. */
export async function sequencesOf(
  trust: Trust,
  read: ReadLedger,
  from: Bound | undefined,
  to: Bound | undefined,
): Promise<{ from: number | undefined; to: number | undefined }> {
  const [first, last] = [from, to].map((bound) =>
    bound && 'sequence' in bound ? bound.sequence : undefined,
  );
  const range = { from: first, to: last };
  if (![from, to].some((bound) => bound && 'timeMs' in bound)) return range;
  for await (const entry of verified(read, new LedgerVerifier(trust))) {
    const { sequence } = entry.message;
    if (to && offsetFrom(to, entry) > 0) {
      range.to = sequence - 1;
      break;
    }
    if (from && offsetFrom(from, entry) >= 0) range.from ??= sequence;
  }
  if ((from && range.from === undefined) || range.to === 0) throw emptyRange();
  return range;
}

export function emptyRange(): AuditError {
  return new AuditError('empty_range', 'the ledger holds nothing in that range');
}

/** The sequence after which a range must start for each decision from `from` on to be recomputed. */
export async function findStart(
  trust: Trust,
  read: ReadLedger,
  {
    from,
    to,
    onProgress,
  }: { from: Bound; to?: Bound | undefined; onProgress?: ((sequence: number) => void) | undefined },
): Promise<number> {
  let start: number | undefined;
  let bytesAhead = 0;
  for await (const entry of verified(read, new LedgerVerifier(trust), onProgress)) {
    const { sequence, writer, bytes } = entry.message;
    if (start === undefined && to && offsetFrom(to, entry) > 0) break;
    if (offsetFrom(from, entry) >= 0) start ??= sequence - 1;
    if (start === undefined) continue;
    const readTo = entry.reading.block?.certificate.block.read.sequence;
    if (readTo !== undefined && DECIDERS.has(writer)) start = Math.min(start, readTo);
    if ((bytesAhead += bytes.length) > LOOKAHEAD_BYTES) break;
  }
  if (start === undefined) throw emptyRange();
  return start;
}

/** Folds the messages before a range, gives its header and starting state, and returns the state's digest. */
export async function* startingLines(
  trust: Trust,
  verifier: LedgerVerifier,
  entries: AsyncGenerator<Entry, undefined>,
  start: number,
  withheld: boolean,
): AsyncGenerator<string, string> {
  const store = new ScratchStore();
  try {
    const lines = store.notes<string>('export-lines');
    let lineCount = 0;
    store.onArchived = (row) => lines.set(ordinalKey(lineCount++), rowLine(row));
    // The fold's state is made of payloads, so a withheld range has none.
    const replay = withheld ? undefined : new Books(new Replay(trust, store)).replay;
    while (verifier.size < start) {
      const { value: entry } = await entries.next();
      if (!entry) throw new AuditError('empty_range', 'the ledger has become shorter');
      replay?.read(entry.message, entry.reading);
      await store.spill();
    }
    const state = verifier.snapshot();
    yield headerLine({ cell: trust.cell, withheld, start: state });
    for (let index = 0; index < lineCount; index++) yield lines.get(ordinalKey(index)) as string;
    for (const row of store.tableRows()) yield rowLine(row);
    const digest = stateDigest(state, store.hash());
    yield digestLine(digest);
    return digest;
  } finally {
    await store.close();
  }
}

/** NaN where a message tells no time that can be believed: a lens may be anyone's code. */
function offsetFrom(bound: Bound, { message, reading: { block } }: Entry): number {
  if ('sequence' in bound) return message.sequence - bound.sequence;
  return block && !lensOf(message.writer)
    ? Date.parse(block.certificate.issued_at) - bound.timeMs
    : NaN;
}
