import type { Block } from '@aegis/evidence';
import { RecoveryDesk, type Decider, type Runtime } from '@aegis/ledger';
import type { Draft, EventHandlers, LedgerMessage, StopAnswer } from '@aegis/protocol';
import { Checkpoints } from './checkpoints.ts';
import { Endings } from './endings.ts';
import { Redemptions } from './redemptions.ts';
import { Repeats } from './repeats.ts';
import { Severs } from './severs.ts';
import { Stops } from './stops.ts';

/** Attests the record. Its chain is the order in which everything takes effect. */
export class AegisSigner implements Decider {
  readonly on: EventHandlers;
  private readonly stops: Stops;
  private readonly recovery: RecoveryDesk;
  private readonly endings: Endings;
  private readonly repeats: Repeats;
  private readonly redemptions: Redemptions;
  private readonly severs: Severs;
  private readonly checkpoints: Checkpoints;

  constructor(runtime: Runtime) {
    const {
      cell,
      keys,
      parts: { store },
    } = runtime;
    this.stops = new Stops(runtime);
    this.recovery = new RecoveryDesk(runtime);
    this.endings = new Endings(cell, keys);
    this.repeats = new Repeats(cell, store);
    this.redemptions = new Redemptions(cell, store);
    this.severs = new Severs(cell, store);
    this.checkpoints = new Checkpoints(cell.id, store, keys);
    this.on = {
      ...this.stops.on,
      ...this.repeats.on,
      ...this.redemptions.on,
      ...this.severs.on,
      ...this.checkpoints.on,
    };
  }

  get wakeAtMs(): number {
    return Math.min(this.endings.wakeAtMs, this.checkpoints.wakeAtMs);
  }

  afterMessage(message: LedgerMessage, block: Block | undefined): void {
    this.checkpoints.add(message, block);
  }

  takeStop(envelope: Uint8Array): Promise<StopAnswer> {
    return this.stops.take(envelope);
  }

  *decide(nowMs: number): Iterable<Draft> {
    // These change what may be permitted, so nothing else is decided until they have been read back.
    const stops = this.stops.decide();
    const recovery =
      stops.length > 0 ? undefined : this.recovery.decide('recovery.permitted', nowMs);
    if (recovery) yield recovery;
    yield* stops;
    if (recovery || stops.length > 0) return;

    yield* this.checkpoints.decide(nowMs);
    yield* this.repeats.decide();
    yield* this.redemptions.decide(nowMs);
    yield* this.endings.decide(nowMs);
    // Last, so that the permits above come before them; a busy fleet severs all the time.
    yield* this.severs.decide();
  }
}
