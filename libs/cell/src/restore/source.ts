import { statSync } from 'node:fs';
import { EvidenceError, expectShape, type Trust } from '@aegis/evidence';
import type { LedgerMessage } from '@aegis/protocol';
import { Source, type SourceOptions } from '@aegis/verifier';
import { ExportChecker, readValues, type LedgerState } from '@aegis/verifier/export';
import { readCopy } from '../witness/copy.ts';
import { witnessPaths } from '../witness/folder.ts';

/** No signature covers the writer of an invalid message, and it becomes part of a NATS subject. */
const SUBJECT_TOKEN = /^[\w-]{1,128}$/;

/**
 * The messages of a whole export, or of the copy in a witness's folder. They hold only once it has
 * returned, with the verifier's last state.
 * @throws EvidenceError
 */
export async function* verifiedMessages(
  from: string,
  trust: Trust,
  onProgress: SourceOptions['onProgress'],
): AsyncGenerator<LedgerMessage, LedgerState> {
  const isFolder = statSync(from, { throwIfNoEntry: false })?.isDirectory() === true;
  const values = isFolder
    ? readCopy(witnessPaths(from), { onProgress })
    : readFile(from, onProgress);
  let checker: ExportChecker | undefined;
  for await (const value of values) {
    if (!checker) {
      checker = new ExportChecker(value, trust);
      const { withheld, start } = checker.header;
      expectShape(!withheld && !start, 'the export', 'of the whole ledger, with its payloads');
      continue;
    }
    const line = checker.take(value);
    if (line.is !== 'message') continue;
    const { sequence, writer } = line.message;
    expectShape(
      SUBJECT_TOKEN.test(writer),
      `the writer of message ${sequence}`,
      "a service's name",
    );
    yield line.message;
  }
  if (!checker) throw new EvidenceError('structure', 'the export is empty');
  // A copy goes on past its checkpoint, and `readCopy` has seen to it that it is whole.
  if (!isFolder) checker.end();
  return checker.ledger.snapshot();
}

async function* readFile(path: string, onProgress: SourceOptions['onProgress']): AsyncGenerator {
  const source = Source.open(path, { onProgress });
  try {
    yield* readValues(source);
  } finally {
    source.close();
  }
}
