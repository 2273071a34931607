import { SHELVED, StopJournal, Waiters, type Runtime } from '@aegis/ledger';
import {
  authenticStop,
  Refusal,
  stopId,
  type Draft,
  type EventHandlers,
  type Payload,
  type StopAnswer,
  type StopOrder,
  type Table,
} from '@aegis/protocol';

/** After this an operator is told "stopped, not yet recorded". */
const RECORDING_WAIT_MS = 1500;

/** Puts freezes, revocations and a restore on the record, ahead of everything else. */
export class Stops {
  private readonly journal: StopJournal;
  private readonly relayed: Table<StopOrder>;
  private readonly recordings: Waiters<string>;
  private readonly restore: Payload<'cell.restored'> | undefined;

  constructor(private readonly runtime: Runtime) {
    const { store, clock, shelf } = runtime.parts;
    this.journal = new StopJournal(runtime);
    this.relayed = store.table('relayed-stops');
    this.recordings = new Waiters(clock);
    this.restore = shelf.get(SHELVED.restore) as Payload<'cell.restored'> | undefined;
    runtime.cell.observe({
      stopped: ({ id }) => {
        this.relayed.delete(id);
        this.recordings.notify(id);
      },
    });
  }

  readonly on: EventHandlers = {
    'stop.relayed': (order) =>
      this.journal.isRecorded(stopId(order)) || this.relayed.set(stopId(order), order),
    'stop.dismissed': ({ id }) => this.relayed.delete(id),
  };

  /** From the moment that this is called, nothing more is permitted until the stop is on the ledger. */
  async take(envelope: Uint8Array): Promise<StopAnswer> {
    const { cell, cursor } = this.runtime;
    const {
      stop: { id },
      journaled,
    } = this.journal.take(
      envelope,
      (release) => cell.past.releases.get(release)?.ending.outcome === 'permitted',
    );
    await this.recordings.until(id, () => this.journal.isRecorded(id), RECORDING_WAIT_MS);
    const recorded = this.journal.isRecorded(id);
    // So that a ledger which later lacks this stop is noticed.
    if (recorded) this.journal.attempt(() => cursor.dropAnchor());
    return { id, recorded, journaled };
  }

  decide(): Draft[] {
    const { restore } = this;

    if (restore && !this.journal.isRecorded(restore.id))
      return [{ type: 'cell.restored', payload: restore }];
    const own = this.journal.unrecorded();
    if (own.length > 0) return own.map(({ order }) => ({ type: 'stop.ordered', payload: order }));
    return [...this.relayed.entries()].map(([id, order]) => this.judgeRelayed(id, order));
  }

  private judgeRelayed(id: string, order: StopOrder): Draft {
    try {
      authenticStop(this.runtime.cell, order);
      return { type: 'stop.ordered', payload: order };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { type: 'stop.dismissed', payload: { id } };
    }
  }
}
