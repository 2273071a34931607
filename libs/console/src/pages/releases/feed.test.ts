import type { LoggedRelease, RequestOf } from '@aegis/protocol';
import { expect, it } from 'vitest';
import { nextFeed, PAGE_RELEASES, type Feed } from './feed.ts';

it('keeps up with any pace at one query a poll, and searches no history twice when idle', async () => {
  let ended = 0;
  const afters: (number | undefined)[] = [];
  const search = async ({ after, limit = 0 }: Partial<RequestOf<'releases'>>) => {
    afters.push(after);
    const all = Array.from({ length: ended }, (_, at) => ({ cursor: at + 1 }) as LoggedRelease);
    const found = after === undefined ? all.toReversed() : all.slice(after);
    const releases = found.slice(0, limit);
    const next = found.length > limit ? releases.at(-1)!.cursor : undefined;
    return { releases, next, through: ended };
  };
  let feed: Feed | undefined;
  const newest: number[] = [];
  for (const arrived of [3, 0, 2, 1000, 1000, 1, 0, 7]) {
    ended += arrived;
    feed = await nextFeed(search, {}, feed);
    const cursors = feed.releases.map(({ cursor }) => cursor);
    expect(cursors).toEqual(cursors.map((_, at) => cursors[0]! - at));
    expect(cursors).toHaveLength(Math.min(ended, PAGE_RELEASES));
    newest.push(cursors[0]!);
  }
  expect(newest).toEqual([3, 3, 5, 55, 2005, 2006, 2006, 2013]);
  expect(afters).toEqual([undefined, 3, 3, 5, undefined, undefined, 2006, 2006]);
});
