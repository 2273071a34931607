import { EvidenceError, expectShape, type Trust } from '@aegis/evidence';
import { ExportChecker, type CheckedExport } from './export-checker.ts';
import type { Held } from './held.ts';
import type { StreamMessage } from './reading.ts';
import { parseHeader, parseLine } from './lines.ts';

/** A file's lines, each parsed as JSON, from the first. */
export type JsonLines = AsyncIterable<unknown> | Iterable<unknown>;

/** @throws EvidenceError */
export async function verifyExport(
  lines: JsonLines,
  trust: Trust,
  held?: Held,
): Promise<CheckedExport> {
  let checker: ExportChecker | undefined;
  for await (const line of lines) {
    if (checker) checker.take(line);
    else checker = new ExportChecker(line, trust, held);
  }
  if (!checker) throw new EvidenceError('structure', 'the export is empty');
  return checker.end();
}

/** The messages of an export as the stream held them. It checks nothing but the form of each line. */
export async function* exportedMessages(lines: JsonLines): AsyncGenerator<StreamMessage> {
  let isFirst = true;
  for await (const value of lines) {
    if (isFirst) expectShape(!parseHeader(value).withheld, 'the export', 'one with its payloads');
    else {
      const line = parseLine(value);
      if (line.is === 'message') yield line.message;
    }
    isFirst = false;
  }
}
