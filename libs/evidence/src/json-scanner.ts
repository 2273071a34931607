import { JsonError, type JsonErrorCode } from './errors.ts';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const KEYWORD = /true|false|null/y;
// A surrogate passes only as the first half of an escaped pair.
const ESCAPE =
  /\\(?:[/bfnrt]|u(?![dD][89a-fA-F])[\da-fA-F]{4}|u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})/y;
const SURROGATE_ESCAPE = /\\u[dD][89a-fA-F][0-9a-fA-F]{2}/y;

/** Throws a JsonError that names the cause and the place unless the text is strict JSON. */
export function scanJson(text: string, maxDepth: number): void {
  new Scanner(text, maxDepth).document();
}

class Scanner {
  private readonly text: string;
  private readonly maxDepth: number;
  private at = 0;

  constructor(text: string, maxDepth: number) {
    this.text = text;
    this.maxDepth = maxDepth;
  }

  document(): void {
    if (this.text.startsWith('\uFEFF')) this.fail('syntax', 'unexpected byte order mark');
    this.value(0);
    if (this.peek() !== undefined) this.fail('syntax', 'unexpected text after the JSON value');
  }

  private value(depth: number): void {
    const first = this.peek();
    if (first === '"') this.string();
    else if (first === '{' || first === '[') {
      if (depth >= this.maxDepth) this.fail('too_deep', `nesting deeper than ${this.maxDepth}`);
      this.at++;
      if (first === '{') this.members(depth + 1);
      else this.items(depth + 1);
    } else if (!this.skip(KEYWORD)) this.number();
  }

  private members(depth: number): void {
    if (this.take('}')) return;
    const keys = new Set<string>();
    do {
      if (this.peek() !== '"') this.expected('a key in double quotes');
      const start = this.at;
      this.string();
      const spelling = this.text.slice(start + 1, this.at - 1);
      const key = spelling.includes('\\') ? (JSON.parse(`"${spelling}"`) as string) : spelling;
      if (keys.has(key)) this.fail('duplicate_key', 'duplicate key', start);
      keys.add(key);
      if (!this.take(':')) this.expected('a colon');
      this.value(depth);
    } while (this.take(','));
    if (!this.take('}')) this.expected('a comma or a closing brace');
  }

  private items(depth: number): void {
    if (this.take(']')) return;
    do this.value(depth);
    while (this.take(','));
    if (!this.take(']')) this.expected('a comma or a closing bracket');
  }

  private string(): void {
    const { text } = this;
    const start = this.at;
    let at = start + 1;
    while (at < text.length) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) {
        this.at = at + 1;
        return;
      }
      if (code === BACKSLASH) at = this.endOfEscape(at);
      else if (code < 0x20) this.fail('syntax', 'unescaped control character in a string', at);
      else if (code < 0xd800 || code > 0xdfff) at++;
      else if (text.codePointAt(at) !== code) at += 2;
      else this.fail('lone_surrogate', 'lone surrogate', at);
    }
    this.fail('syntax', 'unclosed string', start);
  }

  private endOfEscape(start: number): number {
    // JSON inside JSON, as requests are, is mostly these two.
    const next = this.text.charCodeAt(start + 1);
    if (next === QUOTE || next === BACKSLASH) return start + 2;
    if (this.skip(ESCAPE, start)) return this.at;
    if (this.skip(SURROGATE_ESCAPE, start)) this.fail('lone_surrogate', 'lone surrogate', start);
    return this.fail('syntax', 'invalid escape in a string', start);
  }

  private number(): void {
    const start = this.at;
    if (!this.skip(NUMBER)) this.expected('a JSON value');
    const literal = this.text.slice(start, this.at);
    const magnitude = Math.abs(Number(literal));
    if (magnitude <= Number.MAX_SAFE_INTEGER) return;
    if (!/[.eE]/.test(literal)) {
      this.fail('unsafe_integer', 'integer beyond 2^53-1 (send it as a string)', start);
    }
    if (magnitude === Infinity) {
      this.fail('number_overflow', 'number too large for a double (send it as a string)', start);
    }
  }

  /** Moves past white space, and gives the next character. */
  private peek(): string | undefined {
    let next = this.text[this.at];
    while (next === ' ' || next === '\n' || next === '\r' || next === '\t') {
      next = this.text[++this.at];
    }
    return next;
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private skip(sticky: RegExp, from = this.at): boolean {
    sticky.lastIndex = from;
    if (!sticky.test(this.text)) return false;
    this.at = sticky.lastIndex;
    return true;
  }

  private expected(what: string): never {
    const found = this.at < this.text.length ? '' : ' but the text ends';
    return this.fail('syntax', `expected ${what}${found}`);
  }

  private fail(code: JsonErrorCode, cause: string, at = this.at): never {
    const before = this.text.slice(0, at);
    const line = before.split('\n').length;
    throw new JsonError(code, `${cause} at line ${line}, column ${at - before.lastIndexOf('\n')}`);
  }
}
