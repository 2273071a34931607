import { BUNDLE_DEPTH, expectBundleEvent } from './bundle.ts';
import { eventHash } from './chain.ts';
import { atEvent, EvidenceError } from './errors.ts';
import { sha256 } from './hash.ts';
import { canonicalJson, parseStrictJson } from './json.ts';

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
    this.count++;
    this.head = event.event_hash;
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
