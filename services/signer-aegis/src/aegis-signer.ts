import type { Block, SigningKey } from '@aegis/evidence';
import type { Decider } from '@aegis/ledger';
import type { Cell, Draft, EventHandlers, LedgerMessage, Store } from '@aegis/protocol';
import { Checkpoints } from './checkpoints.ts';
import { Endings } from './endings.ts';
import { Redemptions } from './redemptions.ts';
import { Repeats } from './repeats.ts';

/** Attests the record. Its chain is the order in which everything takes effect. */
export class AegisSigner implements Decider {
  readonly on: EventHandlers;
  private readonly endings: Endings;
  private readonly repeats: Repeats;
  private readonly redemptions: Redemptions;
  private readonly checkpoints: Checkpoints;

  constructor(cell: Cell, store: Store, key: SigningKey) {
    this.endings = new Endings(cell);
    this.repeats = new Repeats(cell, store);
    this.redemptions = new Redemptions(cell, store);
    this.checkpoints = new Checkpoints(cell.id, store, key);
    this.on = { ...this.repeats.on, ...this.redemptions.on, ...this.checkpoints.on };
  }

  get wakeAtMs(): number {
    return Math.min(this.endings.wakeAtMs, this.checkpoints.wakeAtMs);
  }

  afterMessage(message: LedgerMessage, block: Block | undefined): void {
    this.checkpoints.add(message, block);
  }

  *decide(nowMs: number): Iterable<Draft> {
    yield* this.checkpoints.decide(nowMs);
    yield* this.repeats.decide();
    yield* this.redemptions.decide(nowMs);
    yield* this.endings.decide(nowMs);
  }
}
