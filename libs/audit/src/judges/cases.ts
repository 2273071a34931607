import { canonicalJson } from '@aegis/evidence';
import { SWARM } from '@aegis/policy';
import {
  caseInResource,
  isAuthentic,
  isUnfinished,
  stageFor,
  statusOf,
  voteOn,
  type Release,
  type Vote,
} from '@aegis/protocol';
import type { Hearing, Judges } from './hearing.ts';

export const CASE_JUDGES: Judges = {
  'case.staged': ({ case: id, record }, hearing) => {
    const { books, found } = hearing.court;
    const file = books.cases.get(id);
    const stage = file ? stageFor(file, record) : 'there is no such case';
    if (typeof stage === 'string')
      hearing.object('verdict', `the swarm recorded a stage of case ${id}, but ${stage}`);
    else if (
      file &&
      !isUnfinished(statusOf({ ...file, stages: [...file.stages, { ...stage, at: '' }] }))
    )
      found.recomputed.cases++;
  },
};

/** Without a case, the swarm may only abstain. */
export function judgeSwarmVote(hearing: Hearing, { id }: Release, vote: Vote): void {
  const file = hearing.court.books.cases.get(id);
  const due = file ? voteOn(file)?.vote : 'abstain';
  if (vote === due) return;
  const grounds = file ? `its recorded stages come to ${due ?? 'no conclusion'}` : 'it had no case';
  hearing.object('verdict', `the swarm said ${vote}, and ${grounds}`, id);
}

/** A release of the swarm must be the plan that its case concluded with, or one that an officer wrote. */
export function judgePlan(hearing: Hearing, { id, origin, request }: Release): void {
  if (origin.agent !== SWARM || !isAuthentic(origin)) return;
  const file = hearing.court.books.cases.get(caseInResource(request.resource) ?? '');
  const plan = file?.plans.find(({ release }) => release === id);
  if (!plan || canonicalJson(plan.params) !== canonicalJson(request.params ?? null))
    hearing.object('verdict', 'the swarm asked for a plan that its case does not give', id);
}
