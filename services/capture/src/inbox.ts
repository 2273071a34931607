import { isUnder, SWARM } from '@aegis/policy';
import {
  BOUNDS,
  CONFIG_ROOT,
  isoTime,
  tally,
  verdictOf,
  viewOf,
  type CaseFile,
  type Cell,
  type InboxAnswer,
  type InboxItem,
  type PlanParams,
  type Release,
} from '@aegis/protocol';
import { LEVELS, rank, type Level, type Plan } from '@aegis/protocol/deliberation';
import type { Capture } from './capture.ts';

type Threat = Pick<InboxItem, 'threat' | 'why'>;

const PRIORITY_LEVELS: Record<Plan['priority'], Level> = {
  routine: 'low',
  elevated: 'medium',
  urgent: 'high',
  immediate: 'critical',
};

/** Referred cases can pile up, and reading one means folding its stages. */
const settledCases = new WeakMap<Capture, Map<string, InboxItem>>();

/** What waits for a person. Only the releases that are listed are tallied. */
export function inboxOf(cell: Cell, capture: Capture): InboxAnswer {
  const cases = caseItems(capture);
  const byLevel = LEVELS.map((): Release[] => []);
  let total = cases.length;
  for (const [release, awaited] of capture.workload.parked) {
    if (awaited === 'services') continue;
    total++;
    const level = byLevel[rank(threatOf(release).threat)] as Release[];
    if (level.length < BOUNDS.inboxItems) level.push(release);
  }
  const gravest = byLevel.reverse().flat().slice(0, BOUNDS.inboxItems);
  const items = [...cases, ...gravest.map((release) => releaseItem(cell, release))].sort(
    (one, other) =>
      rank(other.threat) - rank(one.threat) ||
      Date.parse(one.requested_at) - Date.parse(other.requested_at),
  );
  return { items: items.slice(0, BOUNDS.inboxItems), total };
}

/** From what the lenses said and what the request would do, never from a level that its agent claims. */
function threatOf(release: Release): Threat {
  const { request, verdicts } = release;
  const plan = planOf(release);
  if (plan) {
    return 'level' in plan
      ? { threat: plan.level, why: "the swarm's plan" }
      : { threat: PRIORITY_LEVELS[plan.plan.priority], why: `a plan by ${plan.edit.agent}` };
  }
  const swarm = verdictOf(release, SWARM);
  if (swarm && swarm.vote !== 'approve')
    return { threat: 'high', why: 'the swarm did not approve it' };
  const objector = verdicts.find(({ vote, raise }) => raise || vote === 'deny' || vote === 'error');
  if (objector) return { threat: 'high', why: `the ${objector.lens} lens flags it` };
  if (isUnder(request.resource, CONFIG_ROOT))
    return { threat: 'high', why: 'it acts on the cell itself' };
  if (request.credential !== undefined) return { threat: 'medium', why: 'it takes a credential' };
  if (request.changes?.some((change) => 'delete' in change))
    return { threat: 'medium', why: 'it deletes state' };
  return { threat: 'low' };
}

/** A release of the swarm's waits for people only once its params have been found to be a plan's. */
function planOf({ origin, request }: Release): PlanParams | undefined {
  return origin.agent === SWARM ? (request.params as PlanParams) : undefined;
}

function releaseItem(cell: Cell, release: Release): InboxItem {
  const { id, origin, request } = release;
  return {
    type: 'release',
    id,
    agent: origin.agent,
    title: planOf(release)?.plan.immediate_action ?? `${request.action} on ${request.resource}`,
    ...threatOf(release),
    requested_at: isoTime(origin.recordedMs),
    expires_at: isoTime(tally(cell, release).deadlineMs),
  };
}

function caseItems(capture: Capture): InboxItem[] {
  const { cases } = capture;
  const known = settledCases.get(capture);
  const settled = new Map<string, InboxItem>();
  settledCases.set(capture, settled);
  return [...cases.undecided.keys()].map((id) => {
    if (cases.working.has(id))
      return caseItem(cases.get(id) as CaseFile, 'the swarm is assessing it');
    const item = known?.get(id) ?? caseItem(cases.get(id) as CaseFile, 'it has no plan');
    settled.set(id, item);
    return item;
  });
}

/** At the highest level that any role gave it. One that nobody has assessed counts as high. */
function caseItem(file: CaseFile, why: string): InboxItem {
  const { id, agent, requested_at, place, positions, disagreement } = viewOf(file);
  return {
    type: 'case',
    id,
    agent,
    title: `Incident ${place === undefined ? id.slice(0, 8) : `at ${place}`}`,
    threat: LEVELS.findLast((level) => positions.some((said) => said.level === level)) ?? 'high',
    why: disagreement ? 'Risk and Critic disagree' : why,
    requested_at,
  };
}
