import { BOUNDS, isoTime, page, Refusal, tally, type Release, type Verdict } from '@aegis/protocol';
import type { Handler } from '../call.ts';
import { docketKey } from '../capture.ts';
import { onceEntry } from './entry.ts';

export const docket: Handler<'docket'> = ({ request, visit }, { cell, capture }) => ({
  answer: async () => {
    const { name } = visit.identity;
    const { limit = BOUNDS.docket, wait_ms = 0 } = request;
    const except = new Set(request.except);
    const due = (): Release[] => {
      const releases: Release[] = [];
      for (const release of capture.dockets.of(name))
        if (!except.has(release.id) && releases.push(release) === limit) break;
      return releases;
    };
    await capture.poll(docketKey(name), () => due().length > 0, wait_ms);
    const revocation = cell.controls.revocationOf(visit.envelope);
    if (revocation) throw new Refusal('revoked', revocation);
    const { items } = page(due(), 0, (release) => ({
      id: release.id,
      agent: release.origin.agent,
      request_text: release.text,
      requested_at: isoTime(release.origin.recordedMs),
      expires_at: isoTime(tally(cell, release).deadlineMs),
    }));
    return { policy: cell.state.versions.policy, releases: items };
  },
});

export const verdict: Handler<'verdict'> = (call, parts) => {
  const { cell, capture, views } = parts;
  const { request, visit } = call;
  const lens = visit.identity.name;
  const isDue = (): boolean => {
    const release = cell.subjectOfVote(request);
    return release !== undefined && capture.dockets.of(lens).has(release);
  };
  const isCast = (): boolean => {
    const found = views.find(request.release);
    const cast = found?.verdicts.find((kept) => 'lens' in kept && kept.lens === lens);
    return found?.hash === request.request && (cast as Verdict | undefined)?.vote === request.vote;
  };
  return {
    entry: { ...onceEntry(call, parts, isDue), claim: `${lens} ${request.release}` },
    answer: () => {
      if (isCast()) return { recorded: true };
      throw new Refusal(
        'conflict',
        `no release with that request waits for a verdict of ${lens} under that policy`,
      );
    },
  };
};
