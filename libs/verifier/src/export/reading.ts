import type { Block, Checkpoint, EvidenceError, Head } from '@aegis/evidence';
import type { KeyState } from './key-book.ts';
import type { TreeState } from './tree.ts';
import type { SparseBlock } from './withheld.ts';

/** The same shape as the protocol library's `LedgerMessage`. */
export interface StreamMessage {
  sequence: number;
  writer: string;
  bytes: Uint8Array;
}

export interface SealedCheckpoint extends Checkpoint {
  note: string;
}

/** What one message came to. */
export interface Reading<Opened extends SparseBlock = Block> {
  /** Missing for a message that counts for nothing. */
  block?: Opened;
  /** Why it counts for nothing. */
  problem?: EvidenceError;
  /** Its writer's key at this place in the stream. */
  key: string | undefined;
  leaf: string;
  /** The indexes of the events that keys and checkpoints were learnt from. */
  needed: number[];
  /** The checkpoint that it holds, of messages before it. */
  checkpoint?: SealedCheckpoint;
}

export interface WriterChain {
  writer: string;
  /** The latest, oldest first. */
  heads: Head[];
  issued_at: string;
}

/** All that a verifier knows after some messages, as plain JSON. */
export interface LedgerState extends KeyState, TreeState {
  chains: WriterChain[];
}
