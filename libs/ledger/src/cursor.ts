import { sha256 } from '@aegis/evidence';
import { LedgerDamage, Slot, type LedgerMessage, type Store } from '@aegis/protocol';
import { SHELVED, type Shelf } from './files/shelf.ts';
import type { Ledger } from './ledger.ts';

/** A message that was once on the ledger, and so must be for good. */
export interface Mark {
  sequence: number;
  hash: string;
}

/** How far a reader has read. It is saved with the snapshot; an anchored one also on the shelf, which outlives that. */
export class Cursor {
  private readonly slot: Slot<Mark & { ownSequence: number }>;
  private anchor: Mark | undefined;
  /** Hashed only when the cursor is saved or checked. */
  private lastBytes: Uint8Array | undefined;

  constructor(
    store: Store,
    private readonly shelf: Shelf | undefined,
  ) {
    this.slot = new Slot(store, 'cursor', { sequence: 0, ownSequence: 0, hash: '' });
    this.anchor = shelf?.get(SHELVED.head) as Mark | undefined;
  }

  get sequence(): number {
    return this.slot.value.sequence;
  }

  /** Of the last message on this service's own subject. */
  get ownSequence(): number {
    return this.slot.value.ownSequence;
  }

  advance({ sequence, bytes }: LedgerMessage, isOwn: boolean): void {
    this.slot.value.sequence = sequence;
    if (isOwn) this.slot.value.ownSequence = sequence;
    this.lastBytes = bytes;
  }

  /** Puts the cursor in the next snapshot. */
  save(): void {
    this.mark();
    this.slot.save();
  }

  /** A reader that is rebuilding its index leaves a later anchor in place. */
  dropAnchor(): void {
    if (!this.shelf || this.sequence <= (this.anchor?.sequence ?? 0)) return;
    const mark = this.mark();
    this.shelf.set(SHELVED.head, mark);
    this.anchor = mark;
  }

  /**
   * A store put back from an older copy reuses sequences, so what was read last must still be there.
   * @throws LedgerDamage
   */
  async check(ledger: Ledger): Promise<void> {
    const { anchor } = this;
    const mark = this.mark();
    if (mark.sequence > 0) await expectMessage(ledger, mark.sequence, mark.hash);
    else await expectMessage(ledger, 1);
    if (anchor && anchor.sequence > mark.sequence)
      await expectMessage(ledger, anchor.sequence, anchor.hash);
  }

  private mark(): Mark {
    const { value } = this.slot;
    if (this.lastBytes) value.hash = sha256(this.lastBytes);
    this.lastBytes = undefined;
    return { sequence: value.sequence, hash: value.hash };
  }
}

async function expectMessage(ledger: Ledger, sequence: number, hash?: string): Promise<void> {
  const message = await ledger.read(sequence);
  if (message && (hash === undefined || sha256(message.bytes) === hash)) return;
  throw new LedgerDamage(
    `the ledger was cut or recreated: message ${sequence} is ${message ? 'not the one that was read before' : 'missing'}; put the whole ledger back, or accept the loss with \`aegis restore\``,
  );
}
