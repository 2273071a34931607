import type { Outcome, PendingRelease } from './answers.ts';
import type { Plan } from './deliberation/replies.ts';
import type { Rules, StageRecord } from './deliberation/stage.ts';
import type { Circumstances } from './deliberation/subject.ts';
import type { CaseSummary } from './deliberation/summary.ts';

export const CASE_STATUSES = [
  'queued',
  'deliberating',
  'calm',
  'planned',
  'judged',
  'referred',
  'dropped',
] as const;

export type CaseStatus = (typeof CASE_STATUSES)[number];

export function isUnfinished(status: CaseStatus): boolean {
  return status === 'queued' || status === 'deliberating';
}

export interface CasePlan {
  /** The release that asks for it. */
  release: string;
  /** `due` until the swarm has asked; `void` if it never will; `rejected` is a denial by an officer. */
  outcome: 'due' | 'void' | 'pending' | 'rejected' | Outcome;
  plan: Plan;
  /** The officer who wrote it. Without one it is Commander's. */
  by?: string | undefined;
  reason?: string | undefined;
  replaces?: string | undefined;
}

export interface CaseHeading extends Circumstances {
  id: string;
  kind: 'incident' | 'release';
  /** Who reported the incident, or asked for the release. */
  agent: string;
  requested_at: string;
  status: CaseStatus;
}

/** All of its text comes from reporters, models and tools. */
export interface CaseView extends CaseHeading, CaseSummary {
  /** Goes up with every change. */
  version: number;
  /** The hash of an incident's image or report. */
  attachment?: string | undefined;
  rules?: Rules | undefined;
  stages: (StageRecord & { at: string })[];
  /** Commander's, which exists only with consensus. */
  plan?: Plan | undefined;
  /** Oldest first. */
  plans: CasePlan[];
  /** Why the swarm left the case unfinished. */
  dropped?: string | undefined;
  dismissed?: { by: string; at: string; reason?: string | undefined } | undefined;
  /** Whether the incident is still to get a plan or be dismissed. */
  undecided: boolean;
}

export interface DocketEntry extends Pick<
  PendingRelease,
  'id' | 'agent' | 'requested_at' | 'expires_at'
> {
  /** The exact text that the agent signed. */
  request_text: string;
}

export interface LensAnswers {
  docket: { policy: number; releases: DocketEntry[] };
  verdict: { recorded: true };
  assess: CaseView;
  case: CaseView;
  cases: { cases: CaseHeading[]; next?: number | undefined };
  modify: CaseView;
  dismiss: CaseView;
}
