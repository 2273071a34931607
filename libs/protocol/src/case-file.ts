import { frame, sha256 } from '@aegis/evidence';
import { foldCase } from './deliberation/fold.ts';
import { nextStep } from './deliberation/next.ts';
import { stageRecordSchema, type StageRecord } from './deliberation/stage.ts';
import type { CaseState } from './deliberation/state.ts';
import type { Subject } from './deliberation/subject.ts';
import { summarize, type CaseSummary } from './deliberation/summary.ts';
import type { CaseHeading, CasePlan, CaseStatus, CaseView } from './lens-answers.ts';
import type { Opinion } from './lens.ts';
import type { PlanParams } from './plans.ts';

/** What the ledger holds of a case. Its conclusion is not among that: every reader works it out. */
export interface CaseFile extends Pick<
  CaseView,
  | 'id'
  | 'agent'
  | 'requested_at'
  | 'version'
  | 'attachment'
  | 'rules'
  | 'stages'
  | 'dropped'
  | 'dismissed'
> {
  /** Without its content, which the conclusion does not depend on and which may be erased. */
  subject: Subject;
  plans: (CasePlan & { params: PlanParams })[];
}

const UNOPENED: CaseSummary = {
  consensus: false,
  positions: [],
  evidence: [],
  unknowns: [],
  missing: [],
};

/** A release's case has that release's id. */
export function incidentId(cell: string, reporter: string, key: string): string {
  return sha256(frame('incident', { cell, reporter, key })).slice(0, 32);
}

/** Undefined until the swarm has opened the case. */
export function stateOf({ subject, rules, stages }: CaseFile): CaseState | undefined {
  return rules && foldCase({ subject, rules }, stages);
}

export function statusOf(file: CaseFile): CaseStatus {
  const state = stateOf(file);
  const step = state && nextStep(state);
  if (step && 'outcome' in step) return step.outcome;
  if (file.dropped !== undefined) return 'dropped';
  return step ? 'deliberating' : 'queued';
}

/** The record, if it is the stage that the case's rules call for next; otherwise what is wrong with it. */
export function stageFor(file: CaseFile, record: unknown): StageRecord | string {
  const state = stateOf(file);
  const due = state && nextStep(state);
  const stage = stageRecordSchema.safeParse(record).data;
  if (!stage) return 'it is malformed';
  return due && 'stage' in due && due.stage === stage.stage ? stage : `${stage.stage} was not due`;
}

/** A plan that lapsed, or that the rules denied, leaves the incident to a person again. */
export function isUndecided(file: CaseFile): boolean {
  if (file.subject.kind !== 'incident' || file.dismissed) return false;
  if (file.plans.some(({ outcome }) => outcome === 'permitted')) return false;
  const last = file.plans.at(-1);
  return last ? ['void', 'expired', 'denied'].includes(last.outcome) : statusOf(file) !== 'calm';
}

export function headingOf(file: CaseFile): CaseHeading {
  const { id, agent, requested_at, subject } = file;
  const about = subject.kind === 'incident' ? subject : { kind: subject.kind };
  return { id, ...about, agent, requested_at, status: statusOf(file) };
}

export function viewOf(file: CaseFile): CaseView {
  const { version, attachment, rules, stages, dropped, dismissed } = file;
  const summary = summaryOf(file);
  return {
    ...headingOf(file),
    ...summary,
    plan: summary.conclusion?.outcome === 'planned' ? summary.conclusion.plan : undefined,
    plans: file.plans.map(({ params, ...plan }) => plan),
    undecided: isUndecided(file),
    version,
    attachment,
    rules,
    stages,
    dropped,
    dismissed,
  };
}

/** The swarm's vote on a release, which follows from the recorded stages alone. Undefined while any remain. */
export function voteOn(file: CaseFile): Opinion | undefined {
  const { conclusion, positions, disagreement, failure } = summaryOf(file);
  if (!conclusion)
    return file.dropped === undefined ? undefined : { vote: 'error', reasons: [file.dropped] };
  const lastWords = (['risk', 'critic'] as const).flatMap((role) => {
    const position = positions.findLast((each) => each.role === role);
    return position ? `${role} (${position.level}): ${position.says}` : [];
  });
  if (conclusion.outcome === 'judged') {
    const reasons = [`consensus that the risk is ${conclusion.level}`, ...lastWords];
    return { vote: conclusion.approve ? 'approve' : 'deny', reasons };
  }
  if (disagreement) {
    const { risk, critic, critic_own_view } = disagreement;
    const split = `no consensus: Risk says ${risk}, and Critic ${critic} (${critic_own_view} on its own)`;
    return { vote: 'abstain', reasons: [split, ...lastWords] };
  }
  const why = failure
    ? `${failure.code} at ${failure.stage}: ${failure.message}`
    : 'the case reached its limit on time or tokens';
  return { vote: 'error', reasons: [why, ...lastWords] };
}

function summaryOf(file: CaseFile): CaseSummary {
  const state = stateOf(file);
  return state ? summarize(state) : UNOPENED;
}
