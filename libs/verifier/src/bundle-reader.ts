import {
  asStructure,
  atEvent,
  BUNDLE_DEPTH,
  concludeBundle,
  EvidenceError,
  expectBundleHead,
  parseStrictJson,
  type Anchor,
  type CheckedBundle,
} from '@aegis/evidence';
import { BatchQueue } from './batch-queue.ts';
import { JsonReader, VALUE_END } from './json-reader.ts';
import { NEWLINE, wholeLines } from './lines.ts';
import { readObjectAround } from './members.ts';
import { MAX_ITEM_BYTES, tooLong, type Source } from './source.ts';

/**
 * Verifies an `aegis-bundle/1` in either layout, in bounded memory.
 * @param workerFile The built `worker.ts`. Without it, one thread does all the work.
 */
export async function verifyBundle(
  source: Source,
  anchor: Anchor,
  workerFile?: URL,
): Promise<CheckedBundle> {
  const reader = new JsonReader(source.chunks());
  const queue = new BatchQueue(workerFile, source.size);
  try {
    await reader.peek();
    const firstLine = reader.line;
    const { text, found: isDocument } = await readObjectAround(reader, 'events', async () => {
      // Reads on past a fault, since a fault in the head comes first and the head may follow.
      for await (const bytes of reader.itemBatches())
        await queue.add({ bytes, terminator: VALUE_END });
    });
    const head = asStructure("bad JSON in the bundle's head", () =>
      parseStrictJson(text, BUNDLE_DEPTH),
    );
    expectBundleHead(head);
    if (isDocument) await reader.expectEnd();
    else await readFollowingEvents(reader, queue, reader.line === firstLine);
    await queue.settle();
    return concludeBundle(head, queue.checker.run, anchor, queue.fault);
  } finally {
    queue.close();
  }
}

/** One event a line, unless the head shows that the file has been pretty-printed. */
async function readFollowingEvents(
  reader: JsonReader,
  queue: BatchQueue,
  asLines: boolean,
): Promise<void> {
  const headEnd = reader.line;
  if ((await reader.peek()) !== undefined && reader.line === headEnd) {
    throw new EvidenceError(
      'structure',
      "something follows the bundle's head on its line (only LF ends a line)",
    );
  }
  const batches = asLines
    ? wholeLines(reader.rest(), MAX_ITEM_BYTES, () => tooLong('the event'))
    : reader.valueBatches();
  try {
    for await (const bytes of batches) {
      await queue.add({ bytes, terminator: asLines ? NEWLINE : VALUE_END });
      if (queue.fault) return;
    }
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    await queue.settle();
    queue.fault ??= atEvent(queue.checker.count + 1, error) as EvidenceError;
  }
}
