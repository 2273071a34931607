import { NO } from './canonical-bytes.ts';

const ZERO = 0x30;
const IS_HEX = /* @__PURE__ */ Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(/[0-9a-f]/.test(String.fromCharCode(byte))),
);

/** ASCII to look for, of four characters or more, as the words that cover it. The last may overlap. */
export interface Literal {
  length: number;
  words: Int32Array;
}

export function literal(ascii: string): Literal {
  const bytes = Buffer.from(ascii);
  const { length } = bytes;
  const words = Int32Array.from({ length: Math.ceil(length / 4) }, (_, index) =>
    bytes.readInt32LE(Math.min(4 * index, length - 4)),
  );
  return { length, words };
}

/** Compares and copies bytes four at a time, with no call into the runtime. Those calls cost more than the work. */
export class ByteText {
  readonly bytes: Uint8Array;
  private readonly view: DataView;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** The place after a literal, if it stands `gap` bytes on from `from`; else `NO`. */
  past(from: number, { length, words }: Literal, gap: number): number {
    const { view } = this;
    const at = from + gap;
    if (from === NO || at + length > this.bytes.length) return NO;
    const last = words.length - 1;
    for (let index = 0; index < last; index++)
      if (view.getInt32(at + 4 * index, true) !== words[index]) return NO;
    return view.getInt32(at + length - 4, true) === words[last] ? at + length : NO;
  }

  /** The place after a positive number, if it stands here in decimal; else `NO`. */
  pastNumber(at: number, number: number): number {
    if (at === NO || this.bytes[at] === ZERO) return NO;
    let value = 0;
    for (let digit; (digit = (this.bytes[at] ?? 0) - ZERO) >= 0 && digit <= 9; at++)
      value = 10 * value + digit;
    return value === number ? at : NO;
  }

  /** How many bytes agree from two places on. Four divides `length`. */
  agreeing(left: number, right: number, length: number): number {
    const { view, bytes } = this;
    let done = 0;
    while (done < length && view.getInt32(left + done, true) === view.getInt32(right + done, true))
      done += 4;
    while (done < length && bytes[left + done] === bytes[right + done]) done++;
    return done;
  }

  /** @param ascii Of a length that four divides. */
  spells(at: number, ascii: string): boolean {
    const { view } = this;
    for (let index = 0; index < ascii.length; index += 4) {
      const word =
        ascii.charCodeAt(index) |
        (ascii.charCodeAt(index + 1) << 8) |
        (ascii.charCodeAt(index + 2) << 16) |
        (ascii.charCodeAt(index + 3) << 24);
      if (view.getInt32(at + index, true) !== word) return false;
    }
    return true;
  }

  isHex(at: number, length: number): boolean {
    let all = 1;
    for (const end = at + length; at < end; at++) all &= IS_HEX[this.bytes[at] as number] as number;
    return all === 1;
  }

  isDigit(at: number, highest = 9): boolean {
    const digit = (this.bytes[at] as number) - ZERO;
    return digit >= 0 && digit <= highest;
  }

  copy(at: number, length: number, target: ByteText, targetAt: number): void {
    const { view } = this;
    const to = target.view;
    let done = 0;
    for (; done + 4 <= length; done += 4)
      to.setInt32(targetAt + done, view.getInt32(at + done, true), true);
    for (; done < length; done++) to.setUint8(targetAt + done, view.getUint8(at + done));
  }
}
