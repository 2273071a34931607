import type { Block } from '@aegis/evidence';
import type { Draft, EventHandlers, LedgerMessage, StopAnswer } from '@aegis/protocol';

/**
 * A service's own logic. Its state changes only as events are read from the ledger, its own included,
 * so a draft that is never stored leaves no trace.
 */
export interface Decider {
  /** Evolves the service's own state, after the shared fold has taken the event. */
  readonly on?: EventHandlers;
  /** Called after each message's events; without a block if the message was skipped. */
  afterMessage?(message: LedgerMessage, block: Block | undefined): void;
  /** The events to append next. The runtime stops taking them when a block is full, and asks again later. */
  decide(nowMs: number): Iterable<Draft>;
  /** When to decide again if nothing is read before. */
  readonly wakeAtMs?: number;
  /** Takes an envelope with a freeze or a revocation, straight from an operator. */
  takeStop?(envelope: Uint8Array): Promise<StopAnswer>;
}
