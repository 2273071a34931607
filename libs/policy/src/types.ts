import type { Json, JsonObject } from '@aegis/evidence';

export interface Principal {
  name: string;
  kind: 'agent' | 'operator' | 'auditor' | 'lens' | 'swarm';
  groups: readonly string[];
}

export type Change = { set: string; document: Json } | { delete: string };

/** What a policy is asked about: one release, at one recorded time. */
export interface Subject {
  requester: Principal;
  action: string;
  resource: string;
  params: JsonObject;
  changes: readonly Change[];
  credential?: string | undefined;
  timeMs: number;
}

/** A quorum that a release must gather. */
export interface Tier {
  name: string;
  /** Without the swarm, whose vote is counted apart. */
  lenses: readonly string[];
  /** Those of `lenses` that users run. */
  ownLenses: readonly string[];
  /** Whether it needs the swarm's approval, or one more person in its place. */
  swarm: boolean;
  approvals: number;
  veto: readonly string[];
  people: number;
  /** Whether a vote counts towards `people`. Leaving out the requester is the caller's job. */
  mayApprove(principal: Principal): boolean;
  /** Must be met as well when a lens raises. */
  escalate: Tier | undefined;
  expiresMs: number;
  permitMs: number;
  /** How long after its grant a lease can be renewed to. */
  renewMs: number;
}

export interface Judgement {
  /** The rules that decided the resource and each changed name, without repeats. */
  rules: readonly string[];
  /** Every one of them must be met. */
  tiers: readonly Tier[];
  /** Any refusal denies the release. */
  refusals: readonly string[];
  /** Only when every refusal is an observing rule's: the tiers that the release would need without them. */
  tiersIfObserved?: readonly Tier[] | undefined;
}

/** What a release takes from one budget. Amounts are millionths, rounded up. */
export interface Charge {
  limit: string;
  key: string;
  amount: bigint;
  max: bigint;
  windowMs: number;
}

export interface LimitDemands {
  charges: Charge[];
  refusals: string[];
  /** When the first of the applicable change windows closes. */
  untilMs: number | undefined;
}

export interface RiskSettings {
  burst: number;
  reach: number;
  raiseAt: number;
}

export interface Policy {
  judge(subject: Subject): Judgement;
  limitsFor(subject: Subject): LimitDemands;
  risk: RiskSettings;
  /** The users' own lenses that any tier names. */
  ownLenses: readonly string[];
  /** The names in `subject.params` that may travel only as attachments. */
  sensitiveParams(subject: Subject): string[];
  mayRead(principal: Principal, resource: string): boolean;
}
