import type { LedgerMessage } from '@aegis/protocol';

export interface LedgerSink {
  /** Called before each new subscription, which then starts after the sequence that this returns. */
  resume(): Promise<number>;
  message(message: LedgerMessage): void;
  /** Nothing more was on the ledger a moment ago. */
  caughtUp(): void;
  /** The subscription was lost or could not be made; it will be tried again. */
  interrupted(error: unknown): void;
}

/** The append-only stream, as the runtime needs it. */
export interface Ledger {
  /** Delivers these writers' messages in stream order, each once, until the signal aborts. */
  follow(writers: readonly string[] | 'all', sink: LedgerSink, signal: AbortSignal): Promise<void>;
  /**
   * Stores the bytes if the writer's last message is still the one at `afterSequence`.
   * When this rejects they may have been stored all the same; only reading tells.
   */
  append(bytes: Uint8Array, afterSequence: number): Promise<'stored' | 'conflict'>;
  /** As `append`, but with no answer. */
  offer(bytes: Uint8Array, afterSequence: number): void;
  /** @throws LedgerDamage when the stream itself is gone. */
  read(sequence: number): Promise<LedgerMessage | undefined>;
}
