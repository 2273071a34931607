import { SWARM, type Tier } from '@aegis/policy';
import type { Cell } from './cell.ts';
import type { Identity } from './configuration.ts';
import { isAuthentic, type Origin } from './origin.ts';
import { verdictOf, type Release, type Verdict } from './release.ts';
import type { RequestKind } from './requests.ts';
import { maySend } from './roles.ts';
import { hasStanding, ruleOn, signerOf } from './ruling.ts';

/** How long a release that the policy refuses stays open for the policy lens to say so. */
const REFUSED_EXPIRY_MS = 30_000;
/** How long lenses have to vote again after a new policy, even if the release is overdue under it. */
const REJUDGING_GRACE_MS = 10_000;

export interface Tally {
  result: 'approved' | 'denied' | 'waiting';
  /** Every tier that must be met: the rules' own, and those that lenses raised it to. */
  tiers: Tier[];
  /** Why it cannot be permitted, whatever else is still to come. */
  denials: string[];
  /** Lenses whose vote is needed and has not come. */
  silent: string[];
  /** Tiers that lack people, with those who have approved and how many must. */
  unapproved: { tier: Tier; approvers: Set<string>; needed: number }[];
  /** Observing rules deny it, and all else has approved. */
  observed: boolean;
  deadlineMs: number;
  permitMs: number;
}

type Ballot = Pick<Verdict, 'vote' | 'reasons' | 'raise' | 'until_ms'>;

const QUARANTINED: Ballot = { vote: 'error', reasons: ['it forked its chain and is quarantined'] };
const REVOKED: Ballot = { vote: 'error', reasons: ['it is revoked, or its key was replaced'] };
const OWN_REQUEST: Ballot = { vote: 'abstain', reasons: [] };

/** The quorum rule. The quorum service and both signers each run it on what they have read. */
export function tally(cell: Cell, release: Release): Tally {
  const { tiers, refusals, tiersIfObserved } = ruleOn(cell, release);
  const count: Tally = {
    result: 'waiting',
    tiers: [],
    denials: tiersIfObserved ? [] : [...refusals],
    silent: [],
    unapproved: [],
    observed: false,
    deadlineMs: 0,
    permitMs: Infinity,
  };
  const toMeet = refusals.length === 0 ? tiers : tiersIfObserved;
  if (toMeet) for (const tier of toMeet) countTier(cell, release, tier, [], count);
  else if (!ballotOf(cell, release, 'policy')) count.silent.push('policy');

  count.deadlineMs = deadline(release, count);
  if (count.silent.length > 0) return count;
  if (count.denials.length > 0) count.result = 'denied';
  else if (count.unapproved.length === 0 && count.tiers.length > 0) count.result = 'approved';
  if (tiersIfObserved && count.result === 'approved')
    return { ...count, result: 'denied', denials: [...refusals], observed: true };
  return count;
}

/** Whether this operator's vote counts in this tier. Nobody votes on their own request, under any name. */
export function mayVote(release: Release, tier: Tier, voter: Identity): boolean {
  return (
    peopleWithoutSwarm(tier) > 0 &&
    maySend(voter, 'vote') &&
    voter.name !== release.origin.agent &&
    !voter.keys.includes(release.origin.key) &&
    tier.mayApprove(voter)
  );
}

/** One more person stands in for the swarm, so that nothing waits on it and its silence approves nothing. */
export function peopleWithoutSwarm({ people, swarm }: Tier): number {
  return swarm ? people + 1 : people;
}

/** Whether all else has voted, none of it against, and a tier lists the swarm, which has yet to. */
export function awaitsSwarm(cell: Cell, release: Release, count: Tally): boolean {
  return (
    count.result === 'waiting' &&
    count.silent.length === 0 &&
    count.unapproved.some(({ tier }) => tier.swarm) &&
    !swarmBallot(cell, release)
  );
}

/**
 * The identity behind a recorded request, if its signature holds and its key is still registered.
 * @param kind What its role must let it send. By default, the role must be one that acts.
 */
export function authenticSigner(
  cell: Cell,
  origin: Origin,
  kind: RequestKind = 'release',
): Identity | undefined {
  const signer = isAuthentic(origin) ? signerOf(cell, origin) : undefined;
  return signer && maySend(signer, kind) ? signer : undefined;
}

/** Who has cancelled the release, if they really did and may. */
export function cancellerOf(cell: Cell, { cancelledBy, origin }: Release): Identity | undefined {
  const signer = cancelledBy && authenticSigner(cell, cancelledBy, 'cancel');
  return signer && hasStanding(signer, origin.agent) ? signer : undefined;
}

/** `spent` lists the lenses that have raised on the way here: each raises one step. */
function countTier(cell: Cell, release: Release, tier: Tier, spent: string[], count: Tally): void {
  const raisers = tier.escalate
    ? tier.lenses.filter((lens) => !spent.includes(lens) && raises(ballotOf(cell, release, lens)))
    : [];
  if (!count.tiers.includes(tier)) {
    count.tiers.push(tier);
    count.permitMs = Math.min(count.permitMs, tier.permitMs);
    countLenses(cell, release, tier, count);
    if (tier.people > 0 || tier.swarm) countPeople(cell, release, tier, count);
  }
  if (tier.escalate && raisers.length > 0) {
    countTier(cell, release, tier.escalate, [...spent, ...raisers], count);
  }
}

function raises(ballot: Ballot | undefined): boolean {
  return ballot?.raise === true || ballot?.vote === 'error';
}

function countLenses(cell: Cell, release: Release, tier: Tier, count: Tally): void {
  let approvals = 0;
  const missing: string[] = [];
  const objections: string[] = [];
  let vetoed = false;
  for (const lens of tier.lenses) {
    const ballot = ballotOf(cell, release, lens);
    if (!ballot) missing.push(lens);
    else if (ballot.vote === 'approve' || isObservedDenial(cell, release, lens, ballot))
      approvals++;
    else {
      objections.push(...describeObjection(lens, ballot));
      vetoed ||= ballot.vote !== 'abstain' && tier.veto.includes(lens);
    }
  }
  const outvoted = approvals + missing.length < tier.approvals;
  if (vetoed || outvoted) addNew(count.denials, objections);
  if (outvoted && !vetoed) {
    count.denials.push(
      `tier ${tier.name} needs ${tier.approvals} of ${tier.lenses.length} lenses to approve`,
    );
  }
  const undecided = approvals < tier.approvals && !vetoed && !outvoted;
  const needsAll = undecided || tier.escalate !== undefined;
  addNew(count.silent, needsAll ? missing : missing.filter((lens) => tier.veto.includes(lens)));
}

/** The policy lens denies whatever the rules refuse, observing or not. */
function isObservedDenial(cell: Cell, release: Release, lens: string, { vote }: Ballot): boolean {
  return lens === 'policy' && vote === 'deny' && !!ruleOn(cell, release).tiersIfObserved;
}

function countPeople(cell: Cell, release: Release, tier: Tier, count: Tally): void {
  const approvers = new Set<string>();
  for (const { vote, reason, origin } of release.votes) {
    const voter = authenticSigner(cell, origin, 'vote');
    if (!voter || !mayVote(release, tier, voter)) continue;
    if (vote === 'approve') approvers.add(voter.name);
    else addNew(count.denials, [`rejected by ${voter.name}${reason ? `: ${reason}` : ''}`]);
  }
  const needed =
    tier.swarm && swarmBallot(cell, release)?.vote === 'approve'
      ? tier.people
      : peopleWithoutSwarm(tier);
  if (approvers.size < needed) count.unapproved.push({ tier, approvers, needed });
}

function swarmBallot(cell: Cell, release: Release): Ballot | undefined {
  return release.origin.agent === SWARM ? OWN_REQUEST : ballotOf(cell, release, SWARM);
}

function deadline(release: Release, { tiers, silent }: Tally): number {
  let expiresMs = tiers.length > 0 ? 0 : REFUSED_EXPIRY_MS;
  for (const tier of tiers) expiresMs = Math.max(expiresMs, tier.expiresMs);
  let deadlineMs = release.origin.recordedMs + expiresMs;
  if (release.rejudgedMs !== undefined && silent.length > 0) {
    deadlineMs = Math.max(deadlineMs, release.rejudgedMs + REJUDGING_GRACE_MS);
  }
  for (const { lens, until_ms } of release.verdicts) {
    if (until_ms !== undefined && tiers.some((tier) => tier.veto.includes(lens))) {
      deadlineMs = Math.min(deadlineMs, until_ms);
    }
  }
  return deadlineMs;
}

function ballotOf(cell: Cell, release: Release, lens: string): Ballot | undefined {
  if (cell.roster.isQuarantined(lens)) return QUARANTINED;
  const verdict = verdictOf(release, lens);
  if (verdict) return verdict.signer && !signerOf(cell, verdict.signer) ? REVOKED : verdict;
  const keys = cell.state.configuration.lenses.get(lens)?.keys;
  return keys?.every((key) => cell.controls.revocationOf({ agent: lens, key }))
    ? REVOKED
    : undefined;
}

function describeObjection(lens: string, { vote, reasons }: Ballot): string[] {
  const prefix = vote === 'deny' ? lens : `${lens} (${vote})`;
  return reasons.length > 0
    ? reasons.map((reason) => `${prefix}: ${reason}`)
    : [`${lens}: ${vote}`];
}

function addNew(list: string[], items: readonly string[]): void {
  for (const item of items) if (!list.includes(item)) list.push(item);
}
