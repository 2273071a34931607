export const NO = -1;

const DEEPEST = 32;
/** Any integer of this many digits is safe, and is its own JCS. */
const SHORT_DIGITS = 15;
const LONGEST_NUMBER = 25;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const ZERO = 0x30;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const SHORT_ESCAPES = /* @__PURE__ */ Buffer.from('"\\bfnrt');
const KEYWORDS = ['true', 'false', 'null'];

/**
 * Where the JSON value that starts at `at` ends, if it is surely both strict JSON and its own JCS; else `NO`.
 * It builds nothing, and so gives up on what is rare: \u escapes, keys beyond plain ASCII, and deep nesting.
 * The bytes must be UTF-8.
 */
export function endOfCanonical(bytes: Buffer, at: number, depthLeft = DEEPEST): number {
  const first = bytes[at] ?? 0;
  if (first === QUOTE) return endOfString(bytes, at + 1);
  if (first === OPEN_OBJECT) return depthLeft === 0 ? NO : endOfObject(bytes, at, depthLeft - 1);
  if (first === OPEN_LIST) return depthLeft === 0 ? NO : endOfList(bytes, at, depthLeft - 1);
  return first > COLON ? endOfKeyword(bytes, at) : endOfNumber(bytes, at);
}

/** Just past the closing quote of printable ASCII that has no escapes. */
export function endOfPlainString(bytes: Buffer, at: number): number {
  for (; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20 || byte === BACKSLASH || byte > 0x7e) break;
  }
  return NO;
}

function endOfObject(bytes: Buffer, at: number, depthLeft: number): number {
  if (bytes[at + 1] === CLOSE_OBJECT) return at + 2;
  let previousKey = NO;
  do {
    const key = at + 2;
    if (bytes[at + 1] !== QUOTE) return NO;
    at = endOfPlainString(bytes, key);
    if (at === NO || bytes[at] !== COLON) return NO;
    if (previousKey !== NO && !ascends(bytes, previousKey, key)) return NO;
    previousKey = key;
    at = endOfCanonical(bytes, at + 1, depthLeft);
    if (at === NO) return NO;
  } while (bytes[at] === COMMA);
  return bytes[at] === CLOSE_OBJECT ? at + 1 : NO;
}

function endOfList(bytes: Buffer, at: number, depthLeft: number): number {
  if (bytes[at + 1] === CLOSE_LIST) return at + 2;
  do {
    at = endOfCanonical(bytes, at + 1, depthLeft);
    if (at === NO) return NO;
  } while (bytes[at] === COMMA);
  return bytes[at] === CLOSE_LIST ? at + 1 : NO;
}

/** Whether one key sorts strictly before another. Each runs up to its closing quote. */
function ascends(bytes: Buffer, earlier: number, later: number): boolean {
  for (;;) {
    const left = bytes[earlier++] as number;
    const right = bytes[later++] as number;
    if (right === QUOTE) return false;
    if (left === QUOTE) return true;
    if (left !== right) return left < right;
  }
}

function endOfString(bytes: Buffer, at: number): number {
  for (; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20 || (byte === BACKSLASH && !SHORT_ESCAPES.includes(bytes[++at] ?? 0))) break;
  }
  return NO;
}

function endOfKeyword(bytes: Buffer, at: number): number {
  for (const word of KEYWORDS) {
    let length = 0;
    while (length < word.length && bytes[at + length] === word.charCodeAt(length)) length++;
    if (length === word.length) return at + length;
  }
  return NO;
}

function endOfNumber(bytes: Buffer, at: number): number {
  let end = at;
  let onlyDigits = true;
  for (; end - at <= LONGEST_NUMBER; end++) {
    const byte = bytes[end] ?? COMMA;
    if (byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_LIST) break;
    onlyDigits &&= byte >= ZERO && byte <= ZERO + 9;
  }
  const length = end - at;
  if (onlyDigits && (length === 1 || (length > 1 && length <= SHORT_DIGITS && bytes[at] !== ZERO)))
    return end;
  const literal = bytes.toString('latin1', at, end);
  const value = Number(literal);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER && String(value) === literal ? end : NO;
}
