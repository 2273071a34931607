import {
  asStructure,
  BUNDLE_FORMAT,
  decodeExactUtf8,
  EvidenceError,
  parseStrictJson,
} from '@aegis/evidence';
import { JsonReader } from './json-reader.ts';
import { MAX_ITEM_BYTES, tooLong, type Source } from './source.ts';

/** Our name for DFAH-Bench's bundles, which name no format. */
export const DFAH_FORMAT = 'dfah-bench/1.0.0';

/**
 * The `format` of the first JSON object, which leaves the source unread. Tools that sort keys put a
 * bundle's `format` after its events, so a list of events also tells. The verifier checks the rest.
 */
export async function readFormat(source: Source): Promise<string | undefined> {
  const reader = new JsonReader(source.preview());
  const skip = async (): Promise<void> => {
    await reader.value();
    if (source.bytesRead > 2 * MAX_ITEM_BYTES) throw tooLong('what comes before the format');
  };
  if ((await reader.peek()) === undefined)
    throw new EvidenceError('structure', 'the file is empty');
  let certified = false;
  for await (const key of reader.keys()) {
    const next = await reader.peek();
    if (key === 'format' && next === '"') {
      const text = decodeExactUtf8(await reader.value());
      return asStructure('format', () => parseStrictJson(text)) as string;
    }
    if (key === 'events' && next === '[') {
      const skipped =
        !certified &&
        (await skip().then(
          () => true,
          () => false,
        ));
      if (!skipped) return BUNDLE_FORMAT;
    } else if (key === 'chain' && next === '{') {
      for await (const inner of reader.keys()) {
        if (inner === 'events') return DFAH_FORMAT;
        await skip();
      }
      certified = true;
    } else await skip();
  }
  return certified ? BUNDLE_FORMAT : undefined;
}
