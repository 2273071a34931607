import type { Json } from '@aegis/evidence';
import { isUnder } from '@aegis/policy';
import { CONFIG_ROOT, hasStanding, Refusal, type PendingRelease } from '@aegis/protocol';
import type { Handler } from '../call.ts';
import { isoTime } from '../release-views.ts';

/** With one more item of the largest size, a page still fits in a message. */
const PAGE_BYTES = 256 << 10;
/** A page is built in one go, and releases wait meanwhile. */
const PAGE_NAMES = 20_000;

export const show: Handler<'show'> = (call, { views, capture }) => ({
  answer: async () => {
    const { release, wait_ms = 0, wait_for_people = false } = call.request;
    views.findFor(call.visit.identity, release);
    await capture.waitLong(release, wait_ms, wait_for_people);
    return views.detail(release, call);
  },
});

export const pending: Handler<'pending'> = ({ request, visit }, { capture, views }) => ({
  answer: () => {
    const { items, next } = page(
      capture.workload.parked,
      request.offset,
      (release): PendingRelease | undefined => {
        const { id, origin } = release;
        if (!hasStanding(visit.identity, origin.agent)) return undefined;
        const { action, resource } = release.request;
        const { expires_at, reasons } = views.pending(release);
        return {
          id,
          agent: origin.agent,
          action,
          resource,
          requested_at: isoTime(origin.recordedMs),
          expires_at,
          reasons,
        };
      },
    );
    return { releases: items, next };
  },
});

export const state: Handler<'state'> = ({ request, visit }, { cell }) => ({
  answer: () => {
    const { versions, configuration } = cell.state;
    const { prefix, revision = versions.revision, offset } = request;
    if (revision > versions.revision) {
      throw new Refusal(
        'not_found',
        `there is no revision ${revision}; the state is at revision ${versions.revision}`,
      );
    }
    const { revisions } = cell.past;
    const { items, next } = page(revisions.names(), offset, (name): [string, Json] | undefined => {
      const wanted = prefix === undefined ? !isUnder(name, CONFIG_ROOT) : isUnder(name, prefix);
      if (!wanted || !configuration.policy.mayRead(visit.identity, name)) return undefined;
      const document =
        revision === versions.revision
          ? cell.state.get(name)
          : revisions.versionAt(name, revision)?.document;
      return document === undefined ? undefined : [name, document];
    });
    return { revision, resources: items, next };
  },
});

function page<Source, Item>(
  sources: Iterable<Source>,
  offset: number | undefined,
  pick: (source: Source) => Item | undefined,
): { items: Item[]; next?: number } {
  const items: Item[] = [];
  const first = offset ?? 0;
  let position = 0;
  let bytes = 0;
  for (const source of sources) {
    if (bytes >= PAGE_BYTES || position >= first + PAGE_NAMES) return { items, next: position };
    if (position++ < first) continue;
    const item = pick(source);
    if (item === undefined) continue;
    items.push(item);
    bytes += Buffer.byteLength(JSON.stringify(item));
  }
  return { items };
}
