import {
  isUndoneBy,
  PAGE_SOURCES,
  type LeasePage,
  type LeaseSummary,
  type LeaseView,
  type RequestOf,
  type Rollback,
} from '@aegis/protocol';
import type { Custody } from './custody.ts';
import { summarise, viewOf } from './lease.ts';

/** At a lease's largest, a page still fits in a message. */
const PAGE_LEASES = 250;

export function listLeases(
  custody: Custody,
  { ended, after = 0, agent, credential }: RequestOf<'leases'>,
  nowMs: number,
): LeasePage {
  const leases: LeaseView[] = [];
  let seen = 0;
  for (const [ordinal, view] of ended ? custody.leases.ended(after) : live(custody, after, nowMs)) {
    if ((agent ?? view.agent) === view.agent && (credential ?? view.credential) === view.credential)
      leases.push(view);
    if (leases.length === PAGE_LEASES || ++seen === PAGE_SOURCES) return { leases, next: ordinal };
  }
  return { leases };
}

export function leasesUndoneBy({ leases }: Custody, rollback: Rollback): LeaseSummary {
  return summarise(
    leases.where((release, lease) => isUndoneBy(rollback, release, lease)),
    'active',
  );
}

function* live(custody: Custody, after: number, nowMs: number): Generator<[number, LeaseView]> {
  for (const [release, lease] of custody.leases.live.entries()) {
    const ordinal = lease.grant?.[0] ?? 0;
    if (ordinal <= after) continue;
    const doom = custody.doomOf(release, lease);
    if (doom) yield [ordinal, viewOf(release, lease, 'revoking', doom)];
    else
      yield [
        ordinal,
        nowMs < lease.expiresMs
          ? viewOf(release, lease, 'active')
          : viewOf(release, lease, 'ended', 'it expired'),
      ];
  }
}
