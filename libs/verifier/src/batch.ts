import { isUtf8 } from 'node:buffer';
import {
  atEvent,
  decodeExactUtf8,
  EventChecker,
  EvidenceError,
  type EventRun,
} from '@aegis/evidence';
import { skipSpace } from './json-reader.ts';
import { readUsualEvents } from './usual-events.ts';

/** Whole events as the file spells them, each ended by the terminator. */
export interface Batch {
  bytes: Uint8Array;
  terminator: number;
}

export function checkBatch(batch: Batch, checker: EventChecker): void {
  const bytes = bufferOf(batch);
  const wellFormed = isUtf8(bytes);
  try {
    for (let at = 0; (at = skipSpace(bytes, at)) < bytes.length;) {
      const usual =
        wellFormed && checker.run && readUsualEvents(bytes, at, batch.terminator, checker.count);
      if (usual && checker.join(usual.run)) at = usual.end;
      else {
        const end = endOfEvent(bytes, at, batch.terminator);
        checker.addText(decodeExactUtf8(bytes.subarray(at, end)));
        at = end + 1;
      }
    }
  } catch (error) {
    throw atEvent(checker.count + 1, error);
  }
}

/** Checks a batch with no knowledge of what comes before it. Faults are left for an in-order check to name. */
export function checkBatchAlone(batch: Batch): EventRun | undefined {
  try {
    const checker = new EventChecker(claimedNumber(batch) - 1);
    checkBatch(batch, checker);
    return checker.run;
  } catch (error) {
    if (error instanceof EvidenceError || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function claimedNumber(batch: Batch): number {
  const bytes = bufferOf(batch);
  const start = skipSpace(bytes, 0);
  const text = bytes.toString('utf8', start, endOfEvent(bytes, start, batch.terminator));
  const claim = (JSON.parse(text) as { seq_number?: unknown } | null)?.seq_number;
  return typeof claim === 'number' ? claim : 1;
}

function endOfEvent(bytes: Buffer, at: number, terminator: number): number {
  const end = bytes.indexOf(terminator, at);
  return end < 0 ? bytes.length : end;
}

/** A `Buffer` crosses to a thread as a plain array. */
function bufferOf({ bytes }: Batch): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
