import { isAscii, isUtf8 } from 'node:buffer';
import {
  atEvent,
  decodeExactUtf8,
  EventChecker,
  EvidenceError,
  type EventRun,
} from '@aegis/evidence';
import { isSpace } from './json-reader.ts';
import { split } from './lines.ts';

/** Whole events as the file spells them, each ended by the terminator. */
export interface Batch {
  bytes: Uint8Array;
  terminator: number;
}

export function checkBatch(batch: Batch, checker: EventChecker): void {
  try {
    forEachText(batch, (text) => checker.addText(text));
  } catch (error) {
    throw atEvent(checker.count + 1, error);
  }
}

/** Checks a batch with no knowledge of what comes before it. Faults are left for an in-order check to name. */
export function checkBatchAlone(batch: Batch): EventRun | undefined {
  let checker: EventChecker | undefined;
  try {
    forEachText(batch, (text) => {
      checker ??= new EventChecker(claimedNumber(text) - 1);
      checker.addText(text);
    });
    return checker?.run;
  } catch (error) {
    if (error instanceof EvidenceError || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function claimedNumber(text: string): number {
  const claim = (JSON.parse(text) as { seq_number?: unknown } | null)?.seq_number;
  return typeof claim === 'number' ? claim : 1;
}

/** Each event's text, less the white space around it. */
export function forEachText({ bytes, terminator }: Batch, take: (text: string) => void): void {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const mark = String.fromCharCode(terminator);
  if (isAscii(buffer)) takePieces(buffer.toString('latin1'), mark, take);
  else if (isUtf8(buffer)) takePieces(buffer.toString(), mark, take);
  // Piece by piece, so that the fault is laid at the right event.
  else
    for (const piece of split(buffer, terminator)) takePieces(decodeExactUtf8(piece), mark, take);
}

function takePieces(text: string, mark: string, take: (text: string) => void): void {
  for (let start = 0, next; start < text.length; start = next + 1) {
    next = text.indexOf(mark, start);
    if (next < 0) next = text.length;
    let end = next;
    while (start < end && isSpace(text.charCodeAt(start))) start++;
    while (start < end && isSpace(text.charCodeAt(end - 1))) end--;
    if (start < end) take(text.slice(start, end));
  }
}
