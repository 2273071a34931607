import type { Release } from '../release.ts';
import type { Archive, Store, Table } from '../store.ts';

export const BURST_WINDOW_MS = 10_000;

/** What each requester has asked for lately, and has ever been permitted. */
export class Habits {
  /** Requests in each of the last seconds, oldest first. */
  private readonly rates: Table<[second: number, count: number][]>;
  /** Holds a requester's name once it has had any permit, and each of its deeds. */
  private readonly deeds: Archive<true>;

  constructor(store: Store) {
    this.rates = store.table('request-rates');
    this.deeds = store.archive('deeds');
  }

  noteRequest({ origin }: Release): void {
    const second = Math.floor(origin.recordedMs / 1000);
    const seconds = this.rates.get(origin.agent) ?? [];
    const last = seconds.at(-1);
    if (last && last[0] >= second) last[1]++;
    else if (seconds.push([second, 1]) > BURST_WINDOW_MS / 1000) seconds.shift();
    this.rates.set(origin.agent, seconds);
  }

  notePermit(release: Release): void {
    const deed = deedOf(release);
    if (this.deeds.get(deed)) return;
    this.deeds.set(deed, true);
    this.deeds.set(release.origin.agent, true);
  }

  /** A requester with no past has no habit to depart from. */
  isNovel(release: Release): boolean {
    return !this.deeds.get(deedOf(release)) && this.deeds.get(release.origin.agent) === true;
  }

  recentRequests({ origin }: Release): number {
    const since = Math.floor((origin.recordedMs - BURST_WINDOW_MS) / 1000);
    let total = 0;
    for (const [second, count] of this.rates.get(origin.agent) ?? [])
      if (second > since) total += count;
    return total;
  }
}

/** Neither a name nor a segment holds a slash, so this is unambiguous. */
function deedOf({ origin, request }: Release): string {
  const [area] = request.resource.split('/', 1);
  return `${origin.agent}/${area ?? ''}/${request.action}`;
}
