import { STRING_OR_NUMBER } from '@aegis/evidence';

/** Every string, key and number has become a string whose first letter says which it was. */
type Marked = null | boolean | string | Marked[] | { [key: string]: Marked };

/**
 * One member of an object, as Python writes it with sorted keys, no spaces and `ensure_ascii=False`.
 * Python tells `0.0` from `0`, so this works from the text, which must be strict JSON.
 */
export function pythonJsonOf(objectText: string, member: string): string {
  const marked = objectText.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`,
  );
  return write((JSON.parse(marked) as Record<string, Marked>)[`s${member}`] ?? null);
}

function write(value: Marked): string {
  if (typeof value === 'string')
    return value.startsWith('s') ? JSON.stringify(value.slice(1)) : pythonNumber(value.slice(1));
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(write).join(',')}]`;
  // Python sorts by code point, which is the order of UTF-8 and not that of UTF-16.
  const members = Object.entries(value).sort(([a], [b]) =>
    Buffer.compare(Buffer.from(a), Buffer.from(b)),
  );
  return `{${members.map(([key, item]) => `${write(key)}:${write(item)}`).join(',')}}`;
}

/** `repr` of an int or a float. */
function pythonNumber(literal: string): string {
  const value = Number(literal);
  if (!/[.eE]/.test(literal)) return String(value);
  if (Object.is(value, -0)) return '-0.0';
  const magnitude = Math.abs(value);
  if (magnitude >= 1e16 || (magnitude > 0 && magnitude < 1e-4)) {
    return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
  }
  return Number.isInteger(value) ? `${value}.0` : String(value);
}
