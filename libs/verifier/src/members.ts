import { decodeExactUtf8, EvidenceError } from '@aegis/evidence';
import type { JsonReader } from './json-reader.ts';
import { MAX_ITEM_BYTES, tooLong } from './source.ts';

/**
 * Reads an object, and gives its text without the one member that may be large.
 * @param stream Reads that member's value.
 */
export async function readObjectAround(
  reader: JsonReader,
  large: string,
  stream: () => Promise<void>,
): Promise<{ text: string; found: boolean }> {
  const members: string[] = [];
  let size = 0;
  let found = false;
  for await (const key of reader.keys()) {
    if (key !== large) {
      const value = await reader.value();
      size += Buffer.byteLength(key) + value.length;
      if (size > MAX_ITEM_BYTES) throw tooLong(`what surrounds ${large}`);
      members.push(`${JSON.stringify(key)}:${decodeExactUtf8(value)}`);
    } else if (found) throw new EvidenceError('structure', `bad JSON: duplicate key ${large}`);
    else {
      found = true;
      await stream();
    }
  }
  return { text: `{${members.join(',')}}`, found };
}
