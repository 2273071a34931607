import type { Json } from '@aegis/evidence';
import {
  hasStanding,
  isoTime,
  isWithin,
  page,
  resolvePoint,
  type PendingRelease,
} from '@aegis/protocol';
import type { Handler } from '../call.ts';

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
      ([release, awaited]): PendingRelease | undefined => {
        const { id, origin } = release;
        if (awaited === 'services' || !hasStanding(visit.identity, origin.agent)) return undefined;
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
    const { prefix, at, offset } = request;
    const { revision } = at ? resolvePoint(cell, at) : versions;
    const prefixes = prefix === undefined ? undefined : [prefix];
    const { revisions } = cell.past;
    const { items, next } = page(revisions.names(), offset, (name): [string, Json] | undefined => {
      if (!isWithin(name, prefixes) || !configuration.policy.mayRead(visit.identity, name))
        return undefined;
      const document =
        revision === versions.revision
          ? cell.state.get(name)
          : revisions.versionAt(name, revision)?.document;
      return document === undefined ? undefined : [name, document];
    });
    return { revision, resources: items, next };
  },
});
