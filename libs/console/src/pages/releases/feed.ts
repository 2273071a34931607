import type { LoggedRelease, PastReleases, RequestOf } from '@aegis/protocol';

export const PAGE_RELEASES = 50;

type Search = Omit<RequestOf<'releases'>, 'kind'>;

export interface Feed {
  /** Newest first. */
  releases: LoggedRelease[];
  hasOlder: boolean;
  /** How many releases had ended. */
  through: number;
  /** A page or more of matches comes between two polls. */
  isDense: boolean;
  polledMs: number;
  perSecond: number | undefined;
}

/**
 * The newest page, with one query. Where matches are rare it asks only for what has ended since the
 * last poll, or each poll would search the whole history again.
 */
export async function nextFeed(
  search: (query: Search) => Promise<PastReleases>,
  filter: Search,
  last: Feed | undefined,
): Promise<Feed> {
  const isFollowing = last !== undefined && !last.isDense && filter.outcome !== 'pending';
  const after = isFollowing ? last.through : undefined;
  const { releases, next, through } = await search({ ...filter, after, limit: PAGE_RELEASES });
  const polledMs = performance.now();
  const perSecond =
    last && Math.max(0, (1000 * (through - last.through)) / (polledMs - last.polledMs));
  const pace = { through, polledMs, perSecond };
  if (!isFollowing) {
    const isDense = !!last && next !== undefined && next > last.through;
    return { ...pace, releases, hasOlder: next !== undefined, isDense };
  }
  const known = [...releases.toReversed(), ...last.releases];
  return {
    ...pace,
    releases: known.slice(0, PAGE_RELEASES),
    hasOlder: last.hasOlder || known.length > PAGE_RELEASES,
    // A history that was rebuilt shorter is read afresh too.
    isDense: next !== undefined || through < last.through,
  };
}
