import { BUNDLE_DEPTH, expectBundleEvent } from './bundle.ts';
import { endOfCanonical } from './canonical-text.ts';
import { eventHash } from './chain.ts';
import { isHex32 } from './encoding.ts';
import { atEvent, EvidenceError } from './errors.ts';
import { sha256 } from './hash.ts';
import { canonicalJson, parseStrictJson } from './json.ts';
import { isTimestamp } from './shape.ts';

/** A place in a chain: how many events lead up to it, and the hash there. */
export interface ChainPoint {
  count: number;
  head: string;
}

/** Consecutive events that agree with each other. */
export interface EventRun {
  from: ChainPoint;
  to: ChainPoint;
  firstTime: string;
  lastTime: string;
  withheld: number;
}

// As `BundleBuilder` spells an event. The hashes need no pattern: each is compared with a real one.
const USUAL_START =
  /^\{"seq_number":([1-9]\d{0,14}),"event_type":"([ !#-[\]-~]*)","timestamp":"([^]{24})","payload_hash":"([^]{64})","prev_hash":"([^]{64})","event_hash":"([^]{64})"/;
const PAYLOAD_KEY = ',"payload":';

/** Checks events in order, and keeps none of them. A fault names the event's place in the chain. */
export class EventChecker {
  count: number;
  private head: string | undefined;
  private from: ChainPoint | undefined;
  private firstTime = '';
  private lastTime = '';
  private withheld = 0;

  /** Without `head`, the first event's `prev_hash` is taken on trust, and `run` says what it was. */
  constructor(count = 0, head?: string) {
    this.count = count;
    this.head = head;
  }

  /** What has been checked so far, if anything. */
  get run(): EventRun | undefined {
    const { from, count, head = '', firstTime, lastTime, withheld } = this;
    return from && { from, to: { count, head }, firstTime, lastTime, withheld };
  }

  /** Checks the next event, from a parser that is strict. */
  add(event: unknown): void {
    try {
      this.check(event);
    } catch (error) {
      throw atEvent(this.count + 1, error);
    }
  }

  /** Checks the next event from its JSON text. */
  addText(text: string): void {
    if (this.acceptUsual(text)) return;
    try {
      this.check(parseStrictJson(text, BUNDLE_DEPTH));
    } catch (error) {
      throw atEvent(this.count + 1, error);
    }
  }

  /** Takes over events that were checked elsewhere, if they are the next ones. */
  join({ from, to, firstTime, lastTime, withheld }: EventRun): boolean {
    const follows =
      from.count === this.count && from.head === this.head && firstTime >= this.lastTime;
    if (!follows || this.from === undefined) return false;
    this.count = to.count;
    this.head = to.head;
    this.lastTime = lastTime;
    this.withheld += withheld;
    return true;
  }

  private check(event: unknown): void {
    expectBundleEvent(event);
    const { seq_number, event_type, timestamp, payload_hash, prev_hash, payload } = event;
    const disclosed = Object.hasOwn(event, 'payload');
    const payloadHash = disclosed ? sha256(canonicalJson(payload)) : payload_hash;
    if (seq_number !== this.count + 1) {
      broken(`event ${seq_number} stands where event ${this.count + 1} should`);
    }
    if (prev_hash !== (this.head ?? prev_hash)) throw brokenLink(seq_number);
    if (timestamp < this.lastTime) broken('its time is earlier than that of the event before');
    if (payloadHash !== payload_hash) broken('the payload does not match payload_hash');
    if (
      eventHash(seq_number, event_type, timestamp, payload_hash, prev_hash) !== event.event_hash
    ) {
      broken("event_hash is not the hash of the event's fields");
    }
    if (this.from === undefined) {
      this.from = { count: this.count, head: prev_hash };
      this.firstTime = timestamp;
    }
    this.advance(event.event_hash, timestamp, disclosed);
  }

  /**
   * Accepts a good event in the usual spelling without parsing it or rebuilding its payload.
   * It refuses nothing: whatever it is unsure of is left to `check`.
   */
  private acceptUsual(text: string): boolean {
    const match = USUAL_START.exec(text);
    if (match === null || this.from === undefined) return false;
    const timestamp = match[3] as string;
    const payloadHash = match[4] as string;
    const prevHash = match[5] as string;
    if (Number(match[1]) !== this.count + 1 || prevHash !== this.head) return false;
    if (timestamp !== this.lastTime && !(timestamp > this.lastTime && isTimestamp(timestamp)))
      return false;

    const at = match[0].length;
    const last = text.length - 1;
    const disclosed = at !== last;
    if (text.charCodeAt(last) !== 0x7d) return false;
    if (disclosed) {
      const start = at + PAYLOAD_KEY.length;
      if (!text.startsWith(PAYLOAD_KEY, at) || endOfCanonical(text, start) !== last) return false;
      if (sha256(text.slice(start, last)) !== payloadHash) return false;
    } else if (!isHex32(payloadHash)) return false;

    const hash = eventHash(this.count + 1, match[2] as string, timestamp, payloadHash, prevHash);
    if (hash !== match[6]) return false;
    this.advance(hash, timestamp, disclosed);
    return true;
  }

  private advance(hash: string, timestamp: string, disclosed: boolean): void {
    this.count++;
    this.head = hash;
    this.lastTime = timestamp;
    if (!disclosed) this.withheld++;
  }
}

export function brokenLink(seqNumber: number): EvidenceError {
  const wanted =
    seqNumber === 1 ? "the genesis hash of the chain's identity" : 'the hash of the event before';
  return new EvidenceError('chain', `prev_hash is not ${wanted}`, seqNumber);
}

function broken(message: string): never {
  throw new EvidenceError('chain', message);
}
