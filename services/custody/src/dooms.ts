import {
  authenticSigner,
  describeStop,
  endsLease,
  isUndoneBy,
  type Cell,
  type EventHandlers,
} from '@aegis/protocol';
import type { Lease } from './lease.ts';
import type { Leases } from './leases.ts';

/** The holder knows of these already, so its tether need not tell it. */
export const OWN_DOING = {
  givenBack: 'it was given back',
  closed: 'its tether was closed',
  lapsed: 'its tether lapsed',
};

/** Marks each lease that something on the ledger has ended. */
export function watchForDooms(cell: Cell, leases: Leases): EventHandlers {
  const doomWhere = (reasonFor: (release: string, lease: Lease) => string | false): void => {
    for (const [release, lease] of leases.held()) {
      const reason = reasonFor(release, lease);
      if (reason) leases.doom(release, reason);
    }
  };
  const doomTether = (tether: string, cause: 'lapsed' | 'closed'): void => {
    for (const release of leases.onTether(tether)) leases.doom(release, OWN_DOING[cause]);
  };
  const { configuration } = cell.state;
  let removals = configuration.removals;

  cell.observe({
    stopped: (stop) =>
      doomWhere((release, lease) => endsLease(stop, release, lease) && describeStop(stop)),
    severed: doomTether,
    restored: () => doomWhere(() => 'the ledger was restored'),
    ended: ({ request: { operation }, origin }, { outcome }) => {
      if (outcome !== 'permitted' || operation?.type !== 'rollback') return;
      const reason = `${origin.agent} rolled back to revision ${operation.revision}`;
      doomWhere((release, lease) => isUndoneBy(operation, release, lease) && reason);
    },
    reconfigured: () => {
      if (removals === configuration.removals) return;
      removals = configuration.removals;
      doomWhere((_, { agent, key, credential }) => {
        if (configuration.ownerOf(key)?.name !== agent)
          return 'its holder, or the key that asked for it, was removed';
        return !configuration.credentials.has(credential) && 'its credential was removed';
      });
    },
    received: ({ request, origin }) => {
      if (request.kind !== 'give_back') return;
      const isHolder =
        leases.live.get(request.release)?.agent === origin.agent && authenticSigner(cell, origin);
      if (isHolder) leases.doom(request.release, OWN_DOING.givenBack);
    },
  });
  return {
    // Without waiting for the AEGIS-key signer's sever, which may be down.
    'tethers.lapsed': ({ tethers }) => {
      for (const tether of tethers) doomTether(tether, 'lapsed');
    },
  };
}
