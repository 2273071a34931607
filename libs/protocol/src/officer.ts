import { BOUNDS } from './bounds.ts';
import type { CaseFile } from './case-file.ts';
import type { Cell } from './cell.ts';
import type { Identity } from './configuration.ts';
import { mayDecidePlan, planName } from './plans.ts';
import { Refusal } from './refusal.ts';
import type { RequestOf } from './requests.ts';
import { subjectOf } from './ruling.ts';

/** Why this operator cannot write a plan for the case, or dismiss it, as the case stands. */
export function decisionProblem(
  cell: Cell,
  { id, subject, plans, dismissed }: CaseFile,
  officer: Identity,
  request: RequestOf<'modify' | 'dismiss'>,
  timeMs: number,
): Refusal | undefined {
  const conflict = (why: string): Refusal => new Refusal('conflict', why);
  if (subject.kind !== 'incident')
    return conflict(`${id} is a release, which is approved or rejected as it is`);

  const params = request.kind === 'modify' ? { plan: request.plan } : undefined;
  const asked = { ...planName(id), params };
  const { policy } = cell.state.configuration;
  const { tiers, refusals } = policy.judge(subjectOf(cell.swarm, asked, timeMs));
  // Where the rules allow no plan at all, any operator may still clear the case away.
  if (refusals.length > 0 ? request.kind === 'modify' : !mayDecidePlan(officer, tiers))
    return new Refusal('forbidden', refusals[0] ?? `${officer.name} may not decide case ${id}`);

  if (dismissed) return conflict(`case ${id} was dismissed by ${dismissed.by}`);
  const live = plans.findLast(({ outcome }) => ['due', 'pending', 'permitted'].includes(outcome));
  const replaces = request.kind === 'modify' ? request.replaces : undefined;
  if (live?.outcome === 'permitted')
    return conflict(`its plan ${live.release} is already permitted`);
  if (live?.outcome === 'due')
    return conflict(`the swarm is about to ask for plan ${live.release}`);
  if (live?.release !== replaces) {
    return conflict(
      live
        ? `the plan that waits is ${live.release}; approve, modify or reject that`
        : 'that plan no longer waits',
    );
  }
  return request.kind === 'modify' && plans.length >= BOUNDS.plansPerCase
    ? conflict(`a case has at most ${BOUNDS.plansPerCase} plans`)
    : undefined;
}
