import {
  asStructure,
  decodeExactUtf8,
  EvidenceError,
  parseStrictJson,
  type Json,
} from '@aegis/evidence';
import { MAX_ITEM_BYTES, tooLong, type Source } from './source.ts';

export const NEWLINE = 0x0a;
const BLANK = /^[ \t\r]*$/;

export interface Line {
  /** From 1, counting blank lines too. */
  number: number;
  /** Without its line ending. */
  text: string;
}

/** The lines that are not blank. One that is too long or is not UTF-8 is a fault of structure. */
export async function* readLines(source: Source, maxBytes = MAX_ITEM_BYTES): AsyncGenerator<Line> {
  let number = 0;
  const overlong = (): Error => tooLong(`line ${number + 1}`, maxBytes);
  for await (const bytes of wholeLines(source.chunks(), maxBytes, overlong)) {
    for (const line of split(bytes, NEWLINE)) {
      if (line.length > maxBytes) throw overlong();
      const text = decodeLine(line, ++number);
      if (!BLANK.test(text)) yield { number, text: text.endsWith('\r') ? text.slice(0, -1) : text };
    }
  }
}

/** The lines that are not blank, each as strict JSON. */
export async function* readJsonLines(
  source: Source,
  { maxBytes, maxDepth }: { maxBytes?: number; maxDepth?: number } = {},
): AsyncGenerator<Line & { value: Json }> {
  for await (const { number, text } of readLines(source, maxBytes)) {
    const value = asStructure(`bad JSON on line ${number}`, () => parseStrictJson(text, maxDepth));
    yield { number, text, value };
  }
}

/** The whole source as one value of strict JSON. */
export async function readDocument(
  source: Source,
  { maxBytes = MAX_ITEM_BYTES, maxDepth }: { maxBytes?: number; maxDepth?: number } = {},
): Promise<Json> {
  const chunks: Buffer[] = [];
  for await (const chunk of source.chunks()) {
    if (source.bytesRead > maxBytes) throw tooLong('the document', maxBytes);
    chunks.push(chunk);
  }
  const text = decodeExactUtf8(Buffer.concat(chunks));
  return asStructure('bad JSON', () => parseStrictJson(text, maxDepth));
}

/** Regroups chunks so that none ends inside a line. Each has memory of its own, which a thread can take. */
export async function* wholeLines(
  chunks: AsyncIterable<Buffer>,
  maxBytes: number,
  overlong: () => Error,
): AsyncGenerator<Buffer> {
  let begun: Buffer[] = [];
  let begunBytes = 0;
  for await (const chunk of chunks) {
    const first = chunk.indexOf(NEWLINE);
    begunBytes += first < 0 ? chunk.length : first;
    if (begunBytes > maxBytes) throw overlong();
    if (first < 0) begun.push(chunk);
    else {
      const end = chunk.lastIndexOf(NEWLINE) + 1;
      yield joined([...begun, chunk.subarray(0, end)]);
      begun = [chunk.subarray(end)];
      begunBytes = chunk.length - end;
    }
  }
  if (begunBytes > 0) yield joined(begun);
}

/** The pieces that a byte ends. The last needs none. */
export function* split(bytes: Buffer, terminator: number): Generator<Buffer> {
  for (let start = 0, end; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(terminator, start);
    if (end < 0) end = bytes.length;
    yield bytes.subarray(start, end);
  }
}

/** Unlike `Buffer.concat`, never shares memory with another buffer. */
export function joined(parts: Buffer[]): Buffer {
  const whole = Buffer.allocUnsafeSlow(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => at + part.copy(whole, at), 0);
  return whole;
}

function decodeLine(bytes: Buffer, number: number): string {
  try {
    return decodeExactUtf8(bytes);
  } catch {
    throw new EvidenceError('structure', `line ${number} is not valid UTF-8`);
  }
}
