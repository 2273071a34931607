import { asStructure, decodeExactUtf8, parseStrictJson, type Json } from '@aegis/evidence';
import { JsonReader } from '../json-reader.ts';
import type { Source } from '../source.ts';

/** A file's JSON values in turn, whether each is on one line or a tool has spread it over several. */
export async function* readValues(source: Source): AsyncGenerator<Json> {
  const reader = new JsonReader(source.chunks());
  while ((await reader.peek()) !== undefined) {
    const { line } = reader;
    const text = decodeExactUtf8(await reader.value());
    yield asStructure(`bad JSON on line ${line}`, () => parseStrictJson(text));
  }
}
