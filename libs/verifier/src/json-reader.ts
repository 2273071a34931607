import { asStructure, decodeExactUtf8, EvidenceError, parseStrictJson } from '@aegis/evidence';
import { joined, NEWLINE } from './lines.ts';
import { MAX_ITEM_BYTES, tooLong } from './source.ts';

/** Ends each value in a batch. JSON never holds this byte. */
export const VALUE_END = 0;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const TERMINATOR = /* @__PURE__ */ Buffer.of(VALUE_END);

/** Walks JSON too large to hold. It finds where values end, and leaves judging them to a parser. */
export class JsonReader {
  private readonly input: AsyncIterator<Buffer, undefined>;
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;
  private ended = false;
  private countedTo = 0;
  private linesBefore = 0;

  constructor(input: AsyncIterator<Buffer, undefined>) {
    this.input = input;
  }

  /** The line that the reader has reached, from 1. */
  get line(): number {
    const unread = this.bytes.subarray(this.countedTo, this.at);
    for (let at = 0; (at = unread.indexOf(NEWLINE, at) + 1) > 0;) this.linesBefore++;
    this.countedTo = this.at;
    return this.linesBefore + 1;
  }

  /** Moves past white space, and gives the next character. */
  async peek(): Promise<string | undefined> {
    for (;;) {
      this.at = skipSpace(this.bytes, this.at);
      if (this.at < this.bytes.length) return String.fromCharCode(this.bytes[this.at] as number);
      if (this.ended) return undefined;
      await this.fill();
    }
  }

  async take(character: string): Promise<boolean> {
    const found = (await this.peek()) === character;
    if (found) this.at++;
    return found;
  }

  async expect(character: string, what = `"${character}"`): Promise<void> {
    if (!(await this.take(character))) throw this.unexpected(what);
  }

  async expectEnd(): Promise<void> {
    if ((await this.peek()) !== undefined) throw this.unexpected('nothing after the JSON value');
  }

  /** The bytes of the next value. */
  async value(): Promise<Buffer> {
    await this.peek();
    for (;;) {
      const found = endOfValue(this.bytes, this.at);
      const end = found < 0 ? this.bytes.length : found;
      if (end - this.at > MAX_ITEM_BYTES) throw tooLong(`the value at line ${this.line}`);
      if (found >= 0 || this.ended) {
        if (end === this.at) throw this.unexpected('a JSON value');
        return this.bytes.subarray(this.at, (this.at = end));
      }
      await this.fill();
    }
  }

  /** The keys of the object that comes next. The caller reads each one's value. */
  async *keys(): AsyncGenerator<string> {
    await this.expect('{', 'a JSON object');
    if (await this.take('}')) return;
    do {
      if ((await this.peek()) !== '"') throw this.unexpected('a key in double quotes');
      const text = decodeExactUtf8(await this.value());
      const key = asStructure(`the key at line ${this.line}`, () => parseStrictJson(text));
      await this.expect(':');
      yield key as string;
    } while (await this.take(','));
    await this.expect('}', 'a comma or a closing brace');
  }

  /** The items of the list that comes next, in batches, each item followed by `VALUE_END`. */
  async *itemBatches(): AsyncGenerator<Buffer> {
    await this.expect('[', 'a list');
    if (await this.take(']')) return;
    do {
      const batch = this.itemsAtHand();
      if (batch) yield batch;
      yield terminated(await this.value());
    } while (await this.take(','));
    await this.expect(']', 'a comma or a closing bracket');
  }

  /** All the values that are left, one a batch. */
  async *valueBatches(): AsyncGenerator<Buffer> {
    while ((await this.peek()) !== undefined) yield terminated(await this.value());
  }

  /** The bytes that are left. */
  async *rest(): AsyncGenerator<Buffer> {
    yield this.bytes.subarray(this.at);
    for (let chunk; (chunk = (await this.input.next()).value);) yield chunk;
  }

  /** The objects that have been read in whole, up to the last one that a comma follows. */
  private itemsAtHand(): Buffer | undefined {
    const { bytes, at: start } = this;
    const commas: number[] = [];
    for (;;) {
      const from = skipSpace(bytes, this.at);
      const end = bytes[from] === OPEN_OBJECT ? endOfValue(bytes, from) : -1;
      if (end < 0 || end - from > MAX_ITEM_BYTES) break;
      const next = skipSpace(bytes, end);
      if (bytes[next] !== COMMA) break;
      commas.push(next - start);
      this.at = next + 1;
    }
    if (commas.length === 0) return undefined;
    const batch = joined([withoutValueEnd(bytes.subarray(start, this.at))]);
    for (const comma of commas) batch[comma] = VALUE_END;
    return batch;
  }

  /** At least doubles what is at hand, so that a long value is scanned only a few times. */
  private async fill(): Promise<void> {
    this.linesBefore = this.line - 1;
    const parts = [this.bytes.subarray(this.at)];
    for (let wanted = this.bytes.length - this.at; wanted >= 0 && !this.ended;) {
      const { value: chunk } = await this.input.next();
      if (chunk) parts.push(chunk);
      else this.ended = true;
      wanted -= chunk?.length ?? 0;
    }
    this.bytes = Buffer.concat(parts);
    this.at = this.countedTo = 0;
  }

  private unexpected(what: string): EvidenceError {
    const found = this.at < this.bytes.length ? `at line ${this.line}` : 'but the text ends';
    return new EvidenceError('structure', `bad JSON: expected ${what} ${found}`);
  }
}

function terminated(value: Buffer): Buffer {
  return joined([withoutValueEnd(value), TERMINATOR]);
}

function withoutValueEnd(bytes: Buffer): Buffer {
  if (bytes.includes(VALUE_END))
    throw new EvidenceError('structure', 'bad JSON: it holds a NUL byte');
  return bytes;
}

export function skipSpace(bytes: Buffer, at: number): number {
  while (at < bytes.length && isSpace(bytes[at] as number)) at++;
  return at;
}

export function isSpace(byte: number): boolean {
  return byte === 0x20 || byte === NEWLINE || byte === 0x0d || byte === 0x09;
}

/** -1 if the value may go on beyond these bytes. */
function endOfValue(bytes: Buffer, at: number): number {
  const { length } = bytes;
  for (let depth = 0; at < length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      for (at++; at < length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
      if (depth === 0 && at < length) return at + 1;
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      if (depth <= 1) return at + depth;
      depth--;
    } else if (depth === 0 && (byte === COMMA || isSpace(byte))) return at;
  }
  return -1;
}
