import { canonicalJson } from '@aegis/evidence';
import type { Cell } from './cell.ts';
import type { EventHandlers, StopOrder } from './events.ts';
import { Refusal } from './refusal.ts';
import { stopOf, type Stop } from './stops.ts';

/** What the AEGIS key does to the cell as a whole. It may stop things alone, but loosen nothing. */
export function foldControls(cell: Cell): EventHandlers {
  const { controls, observers } = cell;
  const { attestedRecoveries } = controls;
  const spend = (id: string): boolean => !controls.spent.has(id) && !!controls.spent.set(id, true);

  return {
    'cell.created': ({ writers, resources }, recorded) => {
      if (recorded.position[0] !== 1) return;
      for (const [writer, key] of Object.entries(writers)) cell.roster.assign(writer, key, 1);
      const changes = Object.entries(resources).map(([set, document]) => ({ set, document }));
      cell.revise(0, changes, { agent: 'signer-aegis', action: 'create' }, recorded);
    },

    'stop.ordered': (order, { position, timeMs }) => {
      const stop = readStop(order);
      if (!stop || !spend(stop.id)) return;
      controls.stop(stop, position[0], timeMs);
      for (const observer of observers) observer.stopped?.(stop);
      cell.touchAll();
    },

    'tethers.severed': ({ tethers, cause }) => {
      const severed = new Set(tethers.filter((id) => controls.tethers.delete(id)));
      for (const id of severed) for (const observer of observers) observer.severed?.(id, cause);
      for (const release of cell.open.values())
        if (severed.has(release.request.tether ?? '')) cell.touch(release);
    },

    'cell.restored': ({ id }, { position, timeMs }) => {
      if (!spend(id)) return;
      controls.restore(id, position[0], timeMs);
      for (const observer of observers) observer.restored?.();
      cell.touchAll();
    },

    'recovery.attested': (recovery) => attestedRecoveries.set(recovery.id, canonicalJson(recovery)),

    'recovery.permitted': (recovery, recorded) => {
      const { config, revision } = cell.state.versions;
      const isAttested = attestedRecoveries.get(recovery.id) === canonicalJson(recovery);
      if (!isAttested || recovery.config !== config || !spend(recovery.id)) return;
      attestedRecoveries.delete(recovery.id);
      cell.revise(
        revision + 1,
        recovery.changes,
        { agent: 'signer-aegis', action: 'recover' },
        recorded,
      );
    },
  };
}

export function readStop(order: StopOrder): Stop | undefined {
  try {
    return stopOf(order);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
