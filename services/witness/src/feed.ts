import { setTimeout as sleep } from 'node:timers/promises';
import { EvidenceError } from '@aegis/evidence';
import { AegisError, RefusedError, type AegisClient, type LedgerOptions } from '@aegis/sdk';
import type { StreamMessage } from '@aegis/verifier/export';
import type { Logger } from 'pino';
import { Divergence } from './alarm.ts';
import type { Copy } from './copy.ts';

const RETRY_MS = 1000;
/** A connection that has brought neither a message nor an error for this long is being fed nothing. */
const UNFED_AFTER_MS = 8000;

export interface Contact {
  state: 'following' | 'quiet' | 'unfed' | 'unreachable' | 'refused';
  reason?: string;
}

const UNFED: Contact = {
  state: 'unfed',
  reason: 'the cell has sent no message on this connection',
};

/** Keeps a copy in step with the cell, through any outage. */
export class Feed {
  private last = UNFED;
  private askedAtMs = performance.now();
  private fedAtMs = performance.now();

  constructor(
    private readonly client: AegisClient,
    private readonly copy: Copy,
    private readonly quietAfterMs: number,
    private readonly log: Logger,
  ) {}

  get contact(): Contact {
    const nowMs = performance.now();
    if (this.last.state !== 'following')
      return nowMs - this.askedAtMs > UNFED_AFTER_MS ? UNFED : this.last;
    if (nowMs - this.fedAtMs <= this.quietAfterMs) return this.last;
    return { state: 'quiet', reason: 'the cell sends nothing new: it is idle, or holds back' };
  }

  /** Ends when `signal` aborts. @throws Divergence */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.follow(signal);
      } catch (error) {
        if (error === signal.reason) return;
        if (!(error instanceof AegisError)) throw error;
        if (error.code === 'ledger_shorter' || error.code === 'ledger_damaged')
          throw new Divergence('cut', error.message);
        const state = error instanceof RefusedError ? 'refused' : 'unreachable';
        this.note({ state, reason: error.message });
        await pause(RETRY_MS, signal);
      }
    }
  }

  private async follow(signal: AbortSignal): Promise<void> {
    const { client, copy } = this;
    const { size } = copy;
    this.askedAtMs = performance.now();
    // Only a request for what follows the copy is refused by a ledger that lacks just its last message.
    const probe = client.evidence.ledger({ after: size, ...oneConnection(signal) });
    await probe.next();
    await probe.return(undefined);
    // The last message is read again: a ledger that was cut and has regrown has another in its place.
    const after = Math.max(size - 1, 0);
    for await (const message of client.evidence.ledger({
      after,
      follow: true,
      ...oneConnection(signal),
    })) {
      if (message.sequence > size) this.store(message);
      else if (!copy.endsWith(message))
        throw new Divergence(
          'fork',
          `message ${size} is not the one that the cell sent before`,
          message,
        );
      this.note({ state: 'following' });
    }
  }

  private store(message: StreamMessage): void {
    const { sequence, writer } = message;
    try {
      const { problem, isRestore } = this.copy.append(message);
      if (problem)
        this.log.warn({ sequence, writer }, `kept an invalid message: ${problem.message}`);
      if (isRestore) this.log.warn({ sequence }, 'the cell has recorded a restore');
      this.fedAtMs = performance.now();
    } catch (error) {
      throw error instanceof EvidenceError ? new Divergence('fork', error.message, message) : error;
    }
  }

  private note(contact: Contact): void {
    if (contact.state !== this.last.state) {
      if (contact.reason === undefined) this.log.info(contact, 'following the cell');
      else this.log.warn(contact, 'not following the cell');
    }
    this.last = contact;
  }
}

/** The client would reconnect by itself, perhaps to another ledger than the one that was compared. */
export function oneConnection(signal: AbortSignal): LedgerOptions {
  return {
    signal,
    onInterrupted: (error) => {
      throw error;
    },
  };
}

/** Ends early, and quietly, when the signal aborts. */
export function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  return sleep(durationMs, undefined, { signal }).catch(() => undefined);
}
