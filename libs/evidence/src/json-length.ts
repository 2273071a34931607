import type { Json } from './json.ts';

const SHORT_ESCAPES = '"\\bfnrt';

/**
 * A quick way to see that text is the JCS of the value that it parses to; false settles nothing. Where
 * every token can only be spelt one shortest way, any departure from JCS (white space, a repeated key,
 * a longer spelling) makes the text longer than the value accounts for.
 */
export function isPlainlyCanonical(text: string, value: Json, maxDepth: number): boolean {
  return lengthOf(value, maxDepth) + escapesIn(text) === text.length && text.isWellFormed();
}

/** Without escapes; NaN for a value that is too deep or unsorted, or that length cannot vouch for. */
function lengthOf(value: Json, depthLeft: number): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value === 'number') {
    // 1e2 is no longer than 100.
    const hasOneSpelling = Number.isSafeInteger(value) && (value === 0 || value % 100 !== 0);
    return hasOneSpelling ? String(value).length : NaN;
  }
  if (typeof value !== 'object' || value === null) return String(value).length;
  if (depthLeft === 0) return NaN;
  let length = 1;
  if (Array.isArray(value)) for (const item of value) length += lengthOf(item, depthLeft - 1) + 1;
  else {
    let previous = '';
    for (const key in value) {
      // Objects list integer-like keys first, wherever the text had them.
      if (key < previous || key < ':') return NaN;
      previous = key;
      length += key.length + 4 + lengthOf(value[key] as Json, depthLeft - 1);
    }
  }
  return Math.max(length, 2);
}

/** NaN if one is not of the two-character kind that JCS requires. */
function escapesIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\\'); at >= 0; at = text.indexOf('\\', at + 2)) {
    if (text[at + 1] !== '"' && !SHORT_ESCAPES.includes(text[at + 1] as string)) return NaN;
    count++;
  }
  return count;
}
