import {
  mayVote,
  peopleWithoutSwarm,
  Refusal,
  tally,
  type Cell,
  type Release,
  type ReleaseAnswer,
} from '@aegis/protocol';
import type { Call, Handler, Parts } from '../call.ts';
import { onceEntry } from './entry.ts';

export const vote: Handler<'vote'> = (call, parts) => {
  const { cell, views, capture } = parts;
  const { request, visit } = call;
  const found = views.findFor(visit.identity, request.release);
  const isCast = (): boolean =>
    views
      .find(request.release)
      ?.votes.some(
        ({ vote, origin }) => origin.key === visit.envelope.key && vote === request.vote,
      ) === true;
  if (!isCast()) {
    if ('ending' in found)
      throw new Refusal(
        'conflict',
        `release ${request.release} is already ${found.ending.outcome}`,
      );
    checkVote(call, found, cell);
  }
  return {
    entry: onceEntry(call, parts, () => !isCast() && cell.subjectOfVote(request) !== undefined),
    answer: () => {
      if (isCast()) return settled(call, parts, () => capture.isSettled(request.release));
      throw new Refusal(
        'conflict',
        'the vote came too late: the release has ended, or the policy has changed',
      );
    },
  };
};

export const cancel: Handler<'cancel'> = (call, parts) => {
  const { cell, views } = parts;
  const id = call.request.release;
  views.findFor(call.visit.identity, id);
  return {
    entry: onceEntry(call, parts, () => cell.open.has(id)),
    answer: () => settled(call, parts, () => !cell.open.has(id)),
  };
};

export const report: Handler<'report'> = (call, parts) => {
  const { request, visit } = call;
  const found = parts.views.findFor(visit.identity, request.release);
  if (!('ending' in found) || found.ending.outcome !== 'permitted') {
    throw new Refusal(
      'conflict',
      `release ${request.release} is not permitted, so there is nothing to report`,
    );
  }
  if (found.agent !== visit.identity.name)
    throw new Refusal('forbidden', `only ${found.agent} may report on its release`);
  const latest = (): (typeof found)['report'] =>
    parts.cell.past.releases.get(request.release)?.report;
  return {
    entry: onceEntry(call, parts, () => latest()?.status !== 'done'),
    answer: () => {
      const recorded = latest();
      if (recorded && (recorded.status === 'failed' || request.status === 'done')) return recorded;
      throw new Refusal('conflict', `release ${request.release} was already reported done`);
    },
  };
};

async function settled(
  call: Call<'vote' | 'cancel'>,
  { capture, views }: Parts,
  condition: () => boolean,
): Promise<ReleaseAnswer> {
  await capture.hold(call.request.release, call.visit, condition);
  return views.answer(call.request.release, call);
}

/** The signers would ignore such a vote; refusing it here tells the voter why. */
function checkVote(
  { request, visit: { identity } }: Call<'vote'>,
  release: Release,
  cell: Cell,
): void {
  if (identity.name === release.origin.agent || identity.keys.includes(release.origin.key)) {
    throw new Refusal(
      'forbidden',
      'nobody votes on their own request; another operator must, or cancel it',
    );
  }
  if (request.request !== release.hash)
    throw new Refusal('conflict', 'the vote is for another request than this release holds');
  if (!cell.subjectOfVote(request))
    throw new Refusal('conflict', 'the policy has changed since; look at the release again');
  const tiers = tally(cell, release).tiers.filter((tier) => peopleWithoutSwarm(tier) > 0);
  if (tiers.length === 0)
    throw new Refusal('conflict', `release ${release.id} does not wait for a person`);
  if (!tiers.some((tier) => mayVote(release, tier, identity))) {
    throw new Refusal(
      'forbidden',
      `${identity.name} is not an approver of tier ${tiers.map(({ name }) => name).join(' or ')}`,
    );
  }
}
