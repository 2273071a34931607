import type { Cell, Draft, EventHandlers, Payload, Store, Table } from '@aegis/protocol';

/**
 * Two captures can each record a request under one id, the second after the first has ended.
 * Readers without the index cannot know that, so the record says it.
 */
export class Repeats {
  private readonly unannounced: Table<Payload<'release.repeated'>>;

  constructor(cell: Cell, store: Store) {
    this.unannounced = store.table('repeats');
    cell.observe({
      repeated: (release, sequence) =>
        this.unannounced.set(`${release} ${sequence}`, { release, sequence }),
    });
  }

  readonly on: EventHandlers = {
    'release.repeated': ({ release, sequence }) =>
      this.unannounced.delete(`${release} ${sequence}`),
  };

  *decide(): Iterable<Draft> {
    for (const payload of this.unannounced.values()) yield { type: 'release.repeated', payload };
  }
}
