import type { StopJournal } from '@aegis/ledger';
import { stopId, type Draft, type EventHandlers, type StopOrder } from '@aegis/protocol';

/** The AEGIS-key signer was sent the same order, and has this long to record it. */
const PATIENCE_MS = 1000;

/** Puts on the ledger each stop that only custody seems to have, for the AEGIS-key signer to find. */
export class Relay {
  /** By this process. What an earlier one relayed is relayed again, which does no harm. */
  private readonly relays = new Map<string, 'drafted' | 'recorded'>();

  constructor(private readonly journal: StopJournal) {}

  readonly on: EventHandlers = {
    'stop.relayed': (order) =>
      this.relays.has(stopId(order)) && this.relays.set(stopId(order), 'recorded'),
    'stop.dismissed': ({ id }) => {
      if (this.relays.delete(id)) this.journal.discard(id);
    },
  };

  get wakeAtMs(): number {
    return Math.min(...this.due().map(({ received_ms }) => received_ms + PATIENCE_MS));
  }

  *decide(nowMs: number): Iterable<Draft> {
    for (const order of this.due()) {
      if (nowMs < order.received_ms + PATIENCE_MS) continue;
      this.relays.set(stopId(order), 'drafted');
      yield { type: 'stop.relayed', payload: order };
    }
  }

  private due(): StopOrder[] {
    return this.journal
      .unrecorded()
      .flatMap(({ id, order }) => (this.relays.get(id) === 'recorded' ? [] : order));
  }
}
