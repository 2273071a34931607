import { setTimeout as sleep } from 'node:timers/promises';
import {
  BOUNDS,
  type LoggedRelease,
  type PastReleases,
  type RequestOf,
  type SqlResult,
} from '@aegis/protocol';
import { UnavailableError } from './errors.ts';
import type { Outbox } from './outbox.ts';

export type { LoggedRelease, PastReleases, SqlResult };

export type ReleaseQuery = Omit<RequestOf<'releases'>, 'kind'>;
export type ReleaseFilter = Omit<ReleaseQuery, 'before' | 'after' | 'limit'>;

const POLL_MS = 500;

/** Queries of the history service. Each sees all that the cell had answered when it was asked. */
export class Past {
  constructor(private readonly outbox: Outbox) {}

  /** Up to `limit` releases (100 by default), newest first; with `after`, oldest first. */
  async releases({ limit = 100, ...query }: ReleaseQuery = {}): Promise<PastReleases> {
    const cursor = query.after === undefined ? 'before' : 'after';
    const found = await this.page(query, limit);
    while (found.next !== undefined && found.releases.length < limit) {
      const page = await this.page(
        { ...query, [cursor]: found.next },
        limit - found.releases.length,
      );
      found.releases.push(...page.releases);
      found.next = page.next;
    }
    return found;
  }

  /** Each matching release once, as it ends, from a cursor or from now on. It waits out an outage. */
  async *follow(
    filter: ReleaseFilter = {},
    { after, signal }: { after?: number | undefined; signal?: AbortSignal } = {},
  ): AsyncGenerator<LoggedRelease> {
    if (filter.outcome === 'pending') throw new TypeError('only ended releases can be followed');
    after ??= (await this.page(filter, 1)).through;
    while (!signal?.aborted && !this.outbox.isClosed) {
      const page: PastReleases | undefined = await this.page({ ...filter, after }).catch(
        (error: unknown) => {
          if (error instanceof UnavailableError) return undefined;
          throw error;
        },
      );
      if (page) {
        yield* page.releases;
        after = page.next ?? Math.max(after, page.through);
      }
      if (page?.next === undefined) await sleep(POLL_MS);
    }
  }

  /** One read-only SELECT. */
  sql(query: string): Promise<SqlResult> {
    return this.outbox.query({ kind: 'sql', query });
  }

  private page(
    query: ReleaseQuery,
    wanted: number = BOUNDS.logPageReleases,
  ): Promise<PastReleases> {
    const limit = Math.min(wanted, BOUNDS.logPageReleases);
    return this.outbox.query({ ...query, kind: 'releases', limit });
  }
}
