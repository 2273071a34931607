import { frame, isTimestamp, sha256, type EventRun } from '@aegis/evidence';
import { endOfCanonical, endOfPlainString, NO } from './canonical-bytes.ts';
import { isSpace, skipSpace } from './json-reader.ts';

const [TIME, HASH, LONGEST_TYPE, CLOSE_OBJECT] = [24, 64, 255, 0x7d];
const HEX = /^[0-9a-f]*$/;

// An event as `BundleBuilder` spells it. From its type's closing quote on, every field has a fixed place.
const SEQ_KEY = viewOf('{"seq_number":');
const TYPE_KEY = viewOf(',"event_type":"');
const TIME_KEY = viewOf(',"timestamp":"');
const PAYLOAD_HASH_KEY = viewOf('","payload_hash":"');
const PREV_HASH_KEY = viewOf('","prev_hash":"');
const EVENT_HASH_KEY = viewOf('","event_hash":"');
const PAYLOAD_KEY = viewOf('","payload":');
const WITHHELD_END = viewOf('"}');

/** The bytes that an event's hash is over, with room for its fields. */
interface Frame {
  bytes: Uint8Array;
  view: DataView;
  places: Record<'seq' | 'type' | 'time' | 'payloadHash' | 'prevHash', number>;
}

/** By the lengths of the two fields that vary in length. */
const frames = new Map<number, Frame>();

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
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let [end, count, withheld, firstPrevAt, lastHashAt] = [start, countBefore, 0, NO, NO];
  let [head, firstTime, lastTime] = ['', '', ''];
  for (;;) {
    const seq = String(count + 1);
    const seqAt = past(view, skipSpace(bytes, end), SEQ_KEY);
    if (seqAt === NO || !spells(bytes, seqAt, seq)) break;
    const typeAt = past(view, seqAt + seq.length, TYPE_KEY);
    const typeEnd = typeAt === NO ? NO : endOfPlainString(bytes, typeAt);
    const typeLength = typeEnd - 1 - typeAt;
    const timeAt = past(view, typeEnd, TIME_KEY);
    const payloadHashAt = past(view, timeAt, PAYLOAD_HASH_KEY, TIME);
    const prevAt = past(view, payloadHashAt, PREV_HASH_KEY, HASH);
    const hashAt = past(view, prevAt, EVENT_HASH_KEY, HASH);
    const payloadAt = past(view, hashAt, PAYLOAD_KEY, HASH);
    const close =
      payloadAt === NO
        ? past(view, hashAt, WITHHELD_END, HASH) - 1
        : endOfCanonical(bytes, payloadAt);
    if (close < 0 || bytes[close] !== CLOSE_OBJECT || typeLength > LONGEST_TYPE) break;
    let next = close + 1;
    while (next < bytes.length && bytes[next] !== terminator && isSpace(bytes[next] as number))
      next++;
    if (next < bytes.length && bytes[next] !== terminator) break;

    const time = bytes.toString('latin1', timeAt, timeAt + TIME);
    if (!isTimestamp(time) || time < lastTime) break;
    if (lastHashAt !== NO && !same(view, prevAt, view, lastHashAt, HASH)) break;
    if (payloadAt === NO) {
      if (!HEX.test(bytes.toString('latin1', payloadHashAt, payloadHashAt + HASH))) break;
    } else {
      const payload = new Uint8Array(view.buffer, view.byteOffset + payloadAt, close - payloadAt);
      if (!spells(bytes, payloadHashAt, sha256(payload))) break;
    }
    const { bytes: framed, view: target, places } = frameFor(seq.length, typeLength);
    copy(view, seqAt, target, places.seq, seq.length);
    copy(view, typeAt, target, places.type, typeLength);
    copy(view, timeAt, target, places.time, TIME);
    copy(view, payloadHashAt, target, places.payloadHash, HASH);
    copy(view, prevAt, target, places.prevHash, HASH);
    const hash = sha256(framed);
    if (!spells(bytes, hashAt, hash)) break;

    if (firstPrevAt === NO) [firstPrevAt, firstTime] = [prevAt, time];
    if (payloadAt === NO) withheld++;
    count++;
    head = hash;
    lastHashAt = hashAt;
    lastTime = time;
    end = next + 1;
  }
  if (count === countBefore) return undefined;
  const from = {
    count: countBefore,
    head: bytes.toString('latin1', firstPrevAt, firstPrevAt + HASH),
  };
  return { run: { from, to: { count, head }, firstTime, lastTime, withheld }, end };
}

function frameFor(seqLength: number, typeLength: number): Frame {
  const key = seqLength * (LONGEST_TYPE + 1) + typeLength;
  const known = frames.get(key);
  if (known) return known;
  const text = frame('event', {
    seq_number: 'S'.repeat(seqLength),
    event_type: 'E'.repeat(typeLength),
    timestamp: 'T'.repeat(TIME),
    payload_hash: 'P'.repeat(HASH),
    prev_hash: 'V'.repeat(HASH),
  });
  const [seq = 0, type = 0, time = 0, payloadHash = 0, prevHash = 0] = Array.from('SETPV', (mark) =>
    text.indexOf(mark),
  );
  const view = viewOf(text);
  const made = {
    bytes: new Uint8Array(view.buffer),
    view,
    places: { seq, type, time, payloadHash, prevHash },
  };
  frames.set(key, made);
  return made;
}

/** The place after `expected`, if that stands `gap` bytes on from `at`. */
function past(view: DataView, at: number, expected: DataView, gap = 0): number {
  const length = expected.byteLength;
  const end = at + gap + length;
  return at !== NO && end <= view.byteLength && same(view, at + gap, expected, 0, length)
    ? end
    : NO;
}

function same(
  left: DataView,
  leftAt: number,
  right: DataView,
  rightAt: number,
  length: number,
): boolean {
  let done = 0;
  for (; done + 4 <= length; done += 4) {
    if (left.getInt32(leftAt + done, true) !== right.getInt32(rightAt + done, true)) return false;
  }
  for (; done < length; done++)
    if (left.getUint8(leftAt + done) !== right.getUint8(rightAt + done)) return false;
  return true;
}

function copy(from: DataView, fromAt: number, to: DataView, toAt: number, length: number): void {
  let done = 0;
  for (; done + 4 <= length; done += 4)
    to.setInt32(toAt + done, from.getInt32(fromAt + done, true), true);
  for (; done < length; done++) to.setUint8(toAt + done, from.getUint8(fromAt + done));
}

function spells(bytes: Buffer, at: number, ascii: string): boolean {
  for (let index = 0; index < ascii.length; index++)
    if (bytes[at + index] !== ascii.charCodeAt(index)) return false;
  return true;
}

function viewOf(ascii: string): DataView {
  return new DataView(new TextEncoder().encode(ascii).buffer);
}
