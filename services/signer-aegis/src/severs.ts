import {
  authenticSigner,
  tetherLists,
  type Cell,
  type Draft,
  type EventHandlers,
  type Store,
  type Table,
} from '@aegis/protocol';

const CAUSES = ['lapsed', 'closed'] as const;

/** Severs the tethers that the watchdog has found silent, and those that their holders have closed. */
export class Severs {
  private readonly due: Table<(typeof CAUSES)[number]>;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.due = store.table('severs');
    cell.observe({
      received: ({ request, origin }) => {
        if (request.kind !== 'untether') return;
        const isHolder =
          cell.controls.tethers.get(request.tether)?.agent === origin.agent &&
          authenticSigner(cell, origin);
        if (isHolder) this.due.set(request.tether, 'closed');
      },
      // Their keys can send no more heartbeats, so they would lapse anyway.
      stopped: () => {
        for (const [id, tether] of cell.controls.tethers.entries())
          if (cell.controls.revocationOf(tether)) this.due.set(id, 'lapsed');
      },
    });
  }

  readonly on: EventHandlers = {
    'tethers.lapsed': ({ tethers }) => {
      for (const id of tethers) if (this.cell.controls.tethers.has(id)) this.due.set(id, 'lapsed');
    },
    'tethers.severed': ({ tethers }) => {
      for (const id of tethers) this.due.delete(id);
    },
  };

  *decide(): Iterable<Draft> {
    if (this.due.size === 0) return;
    for (const cause of CAUSES) {
      const ids = [...this.due.keys()].filter((id) => this.due.get(id) === cause);
      for (const tethers of tetherLists(ids))
        yield {
          type: 'tethers.severed',
          payload: { cause, tethers },
        };
    }
  }
}
