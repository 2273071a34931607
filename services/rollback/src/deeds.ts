import { isUnder } from '@aegis/policy';
import {
  changesState,
  CONFIG_ROOT,
  isoTime,
  isUndoneBy,
  Series,
  type Cell,
  type Deed,
  type Irreversible,
  type Rollback,
  type Store,
} from '@aegis/protocol';

/** A plan is made in one go, so it looks back over no more than this many. */
const SCANNED = 50_000;
const LISTED = 100;

/**
 * The permits whose effects lie outside state, in order: those that changed no state, that had
 * parameters, or that came with a credential.
 */
export class Deeds {
  private readonly rows: Series<Deed & { release: string; action: string }>;

  constructor(cell: Cell, store: Store) {
    this.rows = new Series(store, 'deeds');
    cell.observe({
      ended: ({ id, request, origin }, { outcome, after, timeMs }) => {
        const { action, resource, params, credential } = request;
        const isOnlyState =
          changesState(request) && params === undefined && credential === undefined;
        if (outcome !== 'permitted' || isOnlyState || isUnder(resource, CONFIG_ROOT)) return;
        this.rows.push({
          release: id,
          agent: origin.agent,
          action,
          resource,
          after,
          permittedMs: timeMs,
        });
      },
    });
  }

  undoneBy(rollback: Rollback): Irreversible {
    const sample: Irreversible['sample'] = [];
    const counts = new Map<string, number>();
    let count = 0;
    let more = false;
    for (let index = this.rows.length - 1, scanned = 0; index >= 0 && !more; index--) {
      const deed = this.rows.at(index);
      if (
        !deed ||
        deed.permittedMs < rollback.since_ms ||
        (deed.after < rollback.revision && !rollback.releases)
      )
        break;
      more = ++scanned > SCANNED;
      if (more || !isUndoneBy(rollback, deed.release, deed)) continue;
      const { release, agent, action, resource } = deed;
      counts.set(action, (counts.get(action) ?? 0) + 1);
      if (count++ < LISTED)
        sample.push({ release, agent, action, resource, at: isoTime(deed.permittedMs) });
    }
    const by_action = [...counts].map(([action, times]) => ({ action, count: times }));
    return {
      count,
      more,
      by_action: by_action.sort((one, other) => other.count - one.count).slice(0, LISTED),
      sample,
    };
  }
}
