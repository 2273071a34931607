import type { Readable } from 'node:stream';
import { MAX_MESSAGE_BYTES } from './messages.ts';

const NEWLINE = 0x0a;

/** Hands on each line with its newline, in time linear in its length. One that is too long is dropped. */
export function readLines(
  stream: Readable,
  onLine: (line: Buffer) => void,
  onTooLong: (problem: string) => void,
): void {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer): void => {
    const wasWithin = size <= MAX_MESSAGE_BYTES;
    size += part.length;
    if (size <= MAX_MESSAGE_BYTES) parts.push(part);
    else if (wasWithin) {
      parts = [];
      onTooLong(`a message is at most ${MAX_MESSAGE_BYTES} bytes`);
    }
  };
  const take = (chunk: Buffer): void => {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end + 1));
      const line = Buffer.concat(parts);
      parts = [];
      size = 0;
      if (line.length > 2) onLine(line);
    }
    if (start < chunk.length) add(chunk.subarray(start));
  };
  stream.on('data', take).on('end', () => take(Buffer.of(NEWLINE)));
}
