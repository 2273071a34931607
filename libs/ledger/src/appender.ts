import { randomHex, sealBlock, type Block } from '@aegis/evidence';
import { fillBlock, type Chains, type Draft, type LedgerMessage } from '@aegis/protocol';
import type { Clock } from './clock.ts';
import type { Keyring } from './keyring.ts';
import type { Ledger } from './ledger.ts';

const RETRY_MS = 250;

export interface AppenderParts {
  writer: string;
  keys: Keyring;
  chains: Chains;
  ledger: Ledger;
  clock: Clock;
}

export interface Append {
  block: Block;
  bytes: Uint8Array;
  key: string;
  startedMs: number;
  /** Why the last attempt failed. */
  problem?: string;
}

/**
 * Keeps one append in flight, conditional on the writer's last message, so that a second process with
 * the same key cannot fork the chain. An append is over only when the next message on the writer's
 * subject has been read: an acknowledgement can be lost, and a time-out can be stored.
 */
export class Appender {
  inFlight: Append | undefined;
  private cancelRetry: (() => void) | undefined;
  private readonly nonce = randomHex(8);

  constructor(private readonly parts: AppenderParts) {}

  /** Appends as many of the drafts as fit in a block, if there are any. */
  append(
    drafts: Iterable<Draft>,
    nowMs: number,
    cursor: { sequence: number; ownSequence: number },
  ): void {
    const events = fillBlock(drafts);
    if (events.length === 0) return;
    const { writer, keys, chains, clock } = this.parts;
    const key = keys.current;
    const [count, head] = chains.head(writer);
    const { block, bytes } = sealBlock(
      {
        chain: chains.identity(writer),
        count,
        head,
        issuedAt: new Date(nowMs).toISOString(),
        nonce: this.nonce,
        read: { sequence: cursor.sequence, heads: chains.heads() },
        events,
      },
      key,
    );
    this.inFlight = { block, bytes, key: key.publicKey, startedMs: clock.elapsedMs() };
    // Reading the block back is the acknowledgement; only a retry asks what is wrong.
    this.parts.ledger.offer(bytes, cursor.ownSequence);
    this.retryLater(this.inFlight, cursor.ownSequence);
  }

  /** Takes the next message on the writer's subject, and returns the append if that is what it is. */
  settle(message: LedgerMessage): Append | undefined {
    const append = this.inFlight;
    this.abandon();
    if (!append || Buffer.compare(append.bytes, message.bytes) !== 0) return undefined;
    // If the key was replaced while it was in flight, it must be skipped here as it is everywhere else.
    return append.key === this.parts.keys.current.publicKey ? append : undefined;
  }

  abandon(): void {
    this.inFlight = undefined;
    this.cancelRetry?.();
  }

  private retryLater(append: Append, afterSequence: number): void {
    this.cancelRetry = this.parts.clock.after(RETRY_MS, () => {
      this.parts.ledger.append(append.bytes, afterSequence).catch((error: unknown) => {
        append.problem = (error as Error).message;
        if (this.inFlight === append) this.retryLater(append, afterSequence);
      });
    });
  }
}
