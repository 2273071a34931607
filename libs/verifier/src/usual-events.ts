import { frame, isTimestamp, sha256, type EventRun } from '@aegis/evidence';
import { ByteText, literal } from './byte-text.ts';
import { endOfCanonical, endOfPlainString, NO } from './canonical-bytes.ts';
import { isSpace, skipSpace } from './json-reader.ts';

const TIME = 24;
/** In a time, where the seconds start. */
const SECONDS = 17;
const HASH = 64;
const LONGEST_TYPE = 255;
const SHORT_PAYLOAD = 512;
const QUOTE = 0x22;
const CLOSE_OBJECT = 0x7d;

// An event as `BundleBuilder` spells it. From its type's closing quote on, every field has a fixed place.
const SEQ_KEY = /* @__PURE__ */ literal('{"seq_number":');
const TYPE_KEY = /* @__PURE__ */ literal(',"event_type":"');
const TIME_KEY = /* @__PURE__ */ literal(',"timestamp":"');
const PAYLOAD_HASH_KEY = /* @__PURE__ */ literal('","payload_hash":"');
const PREV_HASH_KEY = /* @__PURE__ */ literal('","prev_hash":"');
const EVENT_HASH_KEY = /* @__PURE__ */ literal('","event_hash":"');
const PAYLOAD_KEY = /* @__PURE__ */ literal('","payload":');

/** The bytes that an event's hash is over, with room for its fields. */
interface Frame {
  text: ByteText;
  places: Record<'seq' | 'type' | 'time' | 'payloadHash' | 'prevHash', number>;
}

/** By the lengths of the two fields that vary in length. */
const frames = /* @__PURE__ */ new Map<number, Frame>();
// Copying a short payload here is cheaper than making a view of it.
const scratch = /* @__PURE__ */ new ByteText(/* @__PURE__ */ new Uint8Array(SHORT_PAYLOAD));
const scratchByLength = /* @__PURE__ */ Array.from({ length: SHORT_PAYLOAD }, (_, length) =>
  scratch.bytes.subarray(0, length),
);

/**
 * Checks as many events as are in the usual spelling and agree with each other, straight from their UTF-8:
 * nothing is parsed, and a payload is hashed as it stands. It refuses nothing. It stops at whatever it is
 * unsure of, and leaves that to `EventChecker`.
 * @param countBefore How many events come before these.
 */
export function readUsualEvents(
  bytes: Buffer,
  start: number,
  terminator: number,
  countBefore: number,
): { run: EventRun; end: number } | undefined {
  const usual = new UsualEvents(bytes, terminator, countBefore);
  let end = start;
  for (let next; (next = usual.accept(skipSpace(bytes, end))) !== NO;) end = next;
  return end === start ? undefined : { run: usual.run(countBefore), end };
}

class UsualEvents {
  private readonly bytes: Buffer;
  private readonly text: ByteText;
  private readonly terminator: number;
  private count: number;
  private withheld = 0;
  private firstTimeAt = NO;
  private firstPrevAt = NO;
  private lastTimeAt = NO;
  private lastHashAt = NO;

  constructor(bytes: Buffer, terminator: number, count: number) {
    this.bytes = bytes;
    this.text = new ByteText(bytes);
    this.terminator = terminator;
    this.count = count;
  }

  /** The place after the event that starts here, if it is the next and is good; else `NO`. */
  accept(at: number): number {
    const { bytes, text } = this;
    const seqAt = text.past(at, SEQ_KEY, 0);
    const seqEnd = text.pastNumber(seqAt, this.count + 1);
    const typeAt = text.past(seqEnd, TYPE_KEY, 0);
    const typeEnd = typeAt === NO ? NO : endOfPlainString(bytes, typeAt);
    const timeAt = text.past(typeEnd, TIME_KEY, 0);
    const payloadHashAt = text.past(timeAt, PAYLOAD_HASH_KEY, TIME);
    const prevAt = text.past(payloadHashAt, PREV_HASH_KEY, HASH);
    const hashAt = text.past(prevAt, EVENT_HASH_KEY, HASH);
    const typeLength = typeEnd - 1 - typeAt;
    if (hashAt === NO || bytes[hashAt + HASH] !== QUOTE || typeLength > LONGEST_TYPE) return NO;
    const payloadAt = text.past(hashAt, PAYLOAD_KEY, HASH);
    const close = payloadAt === NO ? hashAt + HASH + 1 : endOfCanonical(bytes, payloadAt);
    const end = close === NO ? NO : this.pastClose(close);
    if (end === NO || !this.timeFollows(timeAt)) return NO;
    if (this.lastHashAt !== NO && text.agreeing(prevAt, this.lastHashAt, HASH) < HASH) return NO;
    const payloadFits =
      payloadAt === NO
        ? text.isHex(payloadHashAt, HASH)
        : text.spells(payloadHashAt, this.hashOf(payloadAt, close - payloadAt));
    if (!payloadFits) return NO;

    const { text: framed, places } = frameFor(seqEnd - seqAt, typeLength);
    text.copy(seqAt, seqEnd - seqAt, framed, places.seq);
    text.copy(typeAt, typeLength, framed, places.type);
    text.copy(timeAt, TIME, framed, places.time);
    text.copy(payloadHashAt, HASH, framed, places.payloadHash);
    text.copy(prevAt, HASH, framed, places.prevHash);
    if (!text.spells(hashAt, sha256(framed.bytes))) return NO;

    if (this.firstPrevAt === NO) this.firstPrevAt = prevAt;
    if (this.firstTimeAt === NO) this.firstTimeAt = timeAt;
    if (payloadAt === NO) this.withheld++;
    this.count++;
    this.lastHashAt = hashAt;
    this.lastTimeAt = timeAt;
    return end;
  }

  run(countBefore: number): EventRun {
    return {
      from: { count: countBefore, head: this.ascii(this.firstPrevAt, HASH) },
      to: { count: this.count, head: this.ascii(this.lastHashAt, HASH) },
      firstTime: this.ascii(this.firstTimeAt, TIME),
      lastTime: this.ascii(this.lastTimeAt, TIME),
      withheld: this.withheld,
    };
  }

  /** The place after the event's closing brace, any white space, and the terminator. */
  private pastClose(at: number): number {
    const { bytes, terminator } = this;
    if (bytes[at++] !== CLOSE_OBJECT) return NO;
    for (; at < bytes.length && bytes[at] !== terminator; at++)
      if (!isSpace(bytes[at] as number)) return NO;
    return at + 1;
  }

  private timeFollows(at: number): boolean {
    const { bytes, text, lastTimeAt } = this;
    const same = lastTimeAt === NO ? 0 : text.agreeing(at, lastTimeAt, TIME);
    if (same === TIME) return true;
    if (lastTimeAt !== NO && (bytes[at + same] as number) < (bytes[lastTimeAt + same] as number))
      return false;
    if (same < SECONDS) return isTimestamp(this.ascii(at, TIME));
    // In the same minute as a good time, only "SS.mmmZ" is left to check.
    const rest = at + SECONDS;
    const digitsFit =
      text.isDigit(rest, 5) &&
      text.isDigit(rest + 1) &&
      text.isDigit(rest + 3) &&
      text.isDigit(rest + 4) &&
      text.isDigit(rest + 5);
    return digitsFit && bytes[rest + 2] === 0x2e && bytes[rest + 6] === 0x5a;
  }

  private hashOf(at: number, length: number): string {
    if (length >= SHORT_PAYLOAD) return sha256(this.bytes.subarray(at, at + length));
    this.text.copy(at, length, scratch, 0);
    return sha256(scratchByLength[length] as Uint8Array);
  }

  private ascii(at: number, length: number): string {
    return this.bytes.toString('latin1', at, at + length);
  }
}

function frameFor(seqLength: number, typeLength: number): Frame {
  const key = seqLength * (LONGEST_TYPE + 1) + typeLength;
  return frames.get(key) ?? (frames.set(key, blankFrame(seqLength, typeLength)).get(key) as Frame);
}

function blankFrame(seqLength: number, typeLength: number): Frame {
  const blank = frame('event', {
    seq_number: 'S'.repeat(seqLength),
    event_type: 'E'.repeat(typeLength),
    timestamp: 'T'.repeat(TIME),
    payload_hash: 'P'.repeat(HASH),
    prev_hash: 'V'.repeat(HASH),
  });
  const [seq = 0, type = 0, time = 0, payloadHash = 0, prevHash = 0] = Array.from('SETPV', (mark) =>
    blank.indexOf(mark),
  );
  return {
    text: new ByteText(new TextEncoder().encode(blank)),
    places: { seq, type, time, payloadHash, prevHash },
  };
}
