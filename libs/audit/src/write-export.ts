import type { Trust } from '@aegis/evidence';
import {
  checkpointLine,
  headerLine,
  LedgerVerifier,
  messageLine,
  withheldLine,
  type SealedCheckpoint,
} from '@aegis/verifier/export';
import { AuditError } from './error.ts';
import { emptyRange, findStart, RangeEnd, startingLines, type Bound } from './range.ts';
import { verified, type ReadLedger } from './verified.ts';

export interface ExportOptions {
  from?: Bound | undefined;
  to?: Bound | undefined;
  withhold?: boolean | undefined;
  onProgress?: ((sequence: number) => void) | undefined;
}

export interface WrittenExport {
  from: number;
  checkpoint: SealedCheckpoint;
  startDigest: string | undefined;
}

/**
 * The lines of an export, verified as they are made. A range is widened: back to what the makers of its
 * decisions had read, and on to the next checkpoint.
 * @throws EvidenceError, LedgerDamage or AuditError
 */
export async function* exportLines(
  trust: Trust,
  read: ReadLedger,
  options: ExportOptions = {},
): AsyncGenerator<string, WrittenExport> {
  const { from, to, withhold = false, onProgress } = options;
  const start = from ? await findStart(trust, read, { ...options, from }) : 0;
  const verifier = new LedgerVerifier(trust);
  const messages = verified(read, verifier, onProgress);
  let startDigest: string | undefined;
  if (start === 0) yield headerLine({ cell: trust.cell, withheld: withhold });
  else startDigest = yield* startingLines(trust, verifier, messages, start, withhold);

  const first = verifier.size + 1;
  const end = new RangeEnd(to);
  let checkpoint: SealedCheckpoint | undefined;
  // A line waits here until a checkpoint covers it.
  const unsealed: string[] = [];
  for await (const { message, reading } of messages) {
    const isLast = end.isSealedBy({ message, reading });
    unsealed.push((withhold ? withheldLine : messageLine)(message, reading));
    if (!reading.checkpoint || reading.checkpoint.size < first) continue;
    checkpoint = reading.checkpoint;
    yield* unsealed.splice(0, unsealed.length - (message.sequence - checkpoint.size));
    if (isLast) break;
  }
  if (end.last < first) throw emptyRange();
  if (!checkpoint) throw new AuditError('empty_range', `no checkpoint covers message ${first} yet`);
  yield checkpointLine(checkpoint.note);
  return { from: first, checkpoint, startDigest };
}
