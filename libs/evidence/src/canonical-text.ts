const DEEPEST = 32;
const NO = -1;
const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const SHORT_INTEGER = /(?:0|-?[1-9]\d{0,14}|true|false|null)(?![\d.eE])/y;
const NUMBER = /-?\d[\d.e+-]*/y;
// Bounded, so that a long string cannot exhaust the regular expression's stack.
const STRING_PART =
  /(?:[ !#-[\]-\ud7ff\ue000-\uffff]+|\\["\\bfnrt]|[\ud800-\udbff][\udc00-\udfff]){0,256}/y;

/**
 * Where the JSON value that starts at `at` ends, if it is surely both strict JSON and its own JCS; else -1.
 * It builds nothing, and so gives up on what is rare: \u escapes, escapes in keys and deep nesting.
 */
export function endOfCanonical(text: string, at: number, depthLeft = DEEPEST): number {
  const first = text.charCodeAt(at);
  if (first === QUOTE) return endOfString(text, at);
  if (first === OPEN_OBJECT) return depthLeft === 0 ? NO : endOfObject(text, at, depthLeft - 1);
  if (first === OPEN_LIST) return depthLeft === 0 ? NO : endOfList(text, at, depthLeft - 1);
  SHORT_INTEGER.lastIndex = at;
  return SHORT_INTEGER.test(text) ? SHORT_INTEGER.lastIndex : endOfNumber(text, at);
}

function endOfObject(text: string, at: number, depthLeft: number): number {
  if (text.charCodeAt(at + 1) === CLOSE_OBJECT) return at + 2;
  let previousKey = NO;
  do {
    const key = at + 2;
    if (text.charCodeAt(at + 1) !== QUOTE) return NO;
    at = endOfKey(text, key);
    if (at === NO || text.charCodeAt(at) !== COLON) return NO;
    if (previousKey !== NO && !ascends(text, previousKey, key)) return NO;
    previousKey = key;
    at = endOfCanonical(text, at + 1, depthLeft);
    if (at === NO) return NO;
  } while (text.charCodeAt(at) === COMMA);
  return text.charCodeAt(at) === CLOSE_OBJECT ? at + 1 : NO;
}

function endOfList(text: string, at: number, depthLeft: number): number {
  if (text.charCodeAt(at + 1) === CLOSE_LIST) return at + 2;
  do {
    at = endOfCanonical(text, at + 1, depthLeft);
    if (at === NO) return NO;
  } while (text.charCodeAt(at) === COMMA);
  return text.charCodeAt(at) === CLOSE_LIST ? at + 1 : NO;
}

function endOfKey(text: string, at: number): number {
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at + 1;
    if (code < 0x20 || code === BACKSLASH || code >= 0xd800) break;
  }
  return NO;
}

/** Whether one key sorts strictly before another. Each runs up to its closing quote. */
function ascends(text: string, earlier: number, later: number): boolean {
  for (;;) {
    const left = text.charCodeAt(earlier++);
    const right = text.charCodeAt(later++);
    if (right === QUOTE) return false;
    if (left === QUOTE) return true;
    if (left !== right) return left < right;
  }
}

function endOfString(text: string, at: number): number {
  for (let from = at + 1; ; from = STRING_PART.lastIndex) {
    STRING_PART.lastIndex = from;
    STRING_PART.test(text);
    if (text.charCodeAt(STRING_PART.lastIndex) === QUOTE) return STRING_PART.lastIndex + 1;
    if (STRING_PART.lastIndex === from) return NO;
  }
}

function endOfNumber(text: string, at: number): number {
  NUMBER.lastIndex = at;
  if (!NUMBER.test(text)) return NO;
  const literal = text.slice(at, NUMBER.lastIndex);
  const value = Number(literal);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER && String(value) === literal
    ? NUMBER.lastIndex
    : NO;
}
