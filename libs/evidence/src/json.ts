import canonicalize from 'canonicalize';
import { JsonError } from './errors.ts';
import { isPlainlyCanonical } from './json-length.ts';
import { scanJson } from './json-scanner.ts';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

// Longer text is scanned first, so that what is too deep is refused before it is built.
const LONGEST_PLAIN_TEXT = 8192;

// JSON.stringify escapes a surrogate only when it stands alone.
const ESCAPED_SURROGATE = /(?<!\\)(?:\\\\)*\\ud[89a-f]/;

/** Parses JSON, refusing any text that two parsers could read as different documents. */
export function parseStrictJson(text: string, maxDepth = 64): Json {
  const value = parseIfPlain(text, maxDepth);
  if (value !== undefined) return value;
  scanJson(text, maxDepth);
  return JSON.parse(text) as Json;
}

/**
 * Most text can be judged much faster than by the scanner; undefined leaves the verdict to that. Without
 * Unicode escapes, each colon in the text is in a string or follows a key. So if the value accounts for all
 * of them, no duplicate key was dropped.
 */
function parseIfPlain(text: string, maxDepth: number): Json | undefined {
  if (text.length > LONGEST_PLAIN_TEXT || text.includes('\\u') || !text.isWellFormed())
    return undefined;
  try {
    const value = JSON.parse(text) as Json;
    return colonsOf(value, maxDepth) === colonsIn(text) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** NaN for a value that is too deep, or holds a number beyond the safe integers. */
function colonsOf(value: Json, depthLeft: number): number {
  if (typeof value === 'string') return colonsIn(value);
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? 0 : NaN;
  if (typeof value !== 'object' || value === null) return 0;
  if (depthLeft === 0) return NaN;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += colonsOf(item, depthLeft - 1);
  else
    for (const key in value)
      count += 1 + colonsIn(key) + colonsOf(value[key] as Json, depthLeft - 1);
  return count;
}

function colonsIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf(':'); at >= 0; at = text.indexOf(':', at + 1)) count++;
  return count;
}

/** The RFC 8785 (JCS) text of a value. Properties that are `undefined` are left out. */
export function canonicalJson(value: unknown): string {
  let text: string | undefined;
  try {
    text = isInCanonicalOrder(value, 32) ? JSON.stringify(value) : canonicalize(value);
  } catch {
    // Refused below, with one message.
  }
  if (text === undefined) {
    throw new JsonError(
      'not_json',
      'the value has no JSON form: it is undefined, circular or too deep, or holds NaN, Infinity or a bigint',
    );
  }
  refuseLoneSurrogates(text);
  return text;
}

/**
 * Parses text that must be exactly the JCS of its value. The default depth leaves room for an
 * event to wrap a document that `parseStrictJson` accepted.
 */
export function parseCanonicalJson(text: string, maxDepth = 128): Json {
  let value: Json;
  try {
    value = JSON.parse(text) as Json;
  } catch {
    // The engine's message quotes the text; the scanner's does not.
    value = parseStrictJson(text, maxDepth);
  }
  if (isPlainlyCanonical(text, value, maxDepth)) return value;
  // Objects list integer-like keys first, so honest text can fail the quick test.
  const canonical = keysAreSorted(value, maxDepth) ? JSON.stringify(value) : canonicalJson(value);
  if (canonical !== text) {
    throw new JsonError('not_canonical', 'the text is not in canonical form (RFC 8785)');
  }
  refuseLoneSurrogates(text);
  return value;
}

/** Whether the value is plain data that JSON.stringify, which is several times faster, writes as JCS does. */
function isInCanonicalOrder(value: unknown, depthLeft: number): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return typeof value !== 'function';
  if (depthLeft === 0 || 'toJSON' in value) return false;
  if (Array.isArray(value)) return value.every((item) => isInCanonicalOrder(item, depthLeft - 1));
  let previous = '';
  for (const key in value) {
    if (key < previous || !isInCanonicalOrder(value[key as keyof object], depthLeft - 1))
      return false;
    previous = key;
  }
  return true;
}

/** Visits the whole value even once the answer is known, because it also bounds the depth. */
function keysAreSorted(value: Json, depthLeft: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  if (depthLeft === 0) throw new JsonError('too_deep', 'the JSON is nested too deeply');
  let sorted = true;
  if (Array.isArray(value)) {
    for (const item of value) sorted = keysAreSorted(item, depthLeft - 1) && sorted;
    return sorted;
  }
  let previous = '';
  for (const key in value) {
    sorted = keysAreSorted(value[key] as Json, depthLeft - 1) && sorted && previous <= key;
    previous = key;
  }
  return sorted;
}

function refuseLoneSurrogates(stringified: string): void {
  if (stringified.includes('\\ud') && ESCAPED_SURROGATE.test(stringified)) {
    throw new JsonError('lone_surrogate', 'a string holds a lone surrogate, which is not Unicode');
  }
}
