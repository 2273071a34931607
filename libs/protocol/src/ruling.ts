import { isUnder, SWARM, type Judgement, type Subject } from '@aegis/policy';
import type { Cell } from './cell.ts';
import { CONFIG_ROOT } from './config-names.ts';
import type { Identity } from './configuration.ts';
import type { Origin } from './origin.ts';
import { planProblem } from './plans.ts';
import { checkReconfiguration } from './record-check.ts';
import type { Release } from './release.ts';
import type { ReleaseRequest } from './requests.ts';
import { actOf, mayAudit, maySend, whyNotSender } from './roles.ts';

/** What the configuration says of a release before anyone votes. Any refusal denies it. */
export type Ruling = Judgement;

// Kept on the release under a symbol, which snapshots leave out.
const CACHED = Symbol('ruling');

export function ruleOn(
  cell: Cell,
  release: Release & { [CACHED]?: [epoch: number, Ruling] },
): Ruling {
  // Both only grow, so their sum changes whenever either does.
  const epoch = cell.state.versions.config + cell.controls.revocations.size;
  if (release[CACHED]?.[0] !== epoch) release[CACHED] = [epoch, rule(cell, release)];
  return release[CACHED][1];
}

/**
 * Whoever signed, if that key still belongs to that name and neither is revoked. A lent key is judged at the
 * time of the request, so a vote outlasts its browser's sign-out, though not a revocation.
 */
export function signerOf(
  cell: Cell,
  signed: Pick<Origin, 'agent' | 'key'> & Partial<Origin>,
): Identity | undefined {
  const owner =
    signed.agent === SWARM && cell.swarm.keys.includes(signed.key)
      ? cell.swarm
      : cell.state.configuration.ownerOf(signed.key);
  if (owner?.name === signed.agent) return cell.controls.revocationOf(signed) ? undefined : owner;
  const { recordedMs, issued_at } = signed;
  return cell.lentKeys.signerAt(
    signed,
    recordedMs ?? (issued_at ? Date.parse(issued_at) : Infinity),
  );
}

/** The time is the one that capture recorded, so that every service comes to the same result. */
export function subjectOf(
  requester: Identity,
  request: Omit<ReleaseRequest, 'kind' | 'idempotency_key'>,
  timeMs: number,
): Subject {
  const { action, resource, params = {}, changes = [], credential } = request;
  return { requester, action, resource, params, changes, credential, timeMs };
}

function rule(cell: Cell, { request, origin }: Release): Ruling {
  const { configuration } = cell.state;
  const requester = signerOf(cell, origin);
  if (!requester) {
    return refuse(
      cell.controls.revocationOf(origin) ??
        `the key that signed this request is not a key of ${origin.agent}`,
    );
  }
  const act = actOf(request);
  if (!maySend(requester, act)) return refuse(whyNotSender(requester, act));

  const subject = subjectOf(requester, request, origin.recordedMs);
  const judgement = configuration.policy.judge(subject);
  if (judgement.refusals.length > 0) return judgement;
  if (requester.kind === 'swarm') {
    const problem = planProblem(cell, request, judgement.tiers, (edit) => signerOf(cell, edit));
    if (problem) return refuse(problem);
  }
  if (request.credential !== undefined && !configuration.credentials.has(request.credential)) {
    return refuse(`no credential is named ${request.credential}`);
  }
  if (subject.changes.length > 0 && isUnder(request.resource, CONFIG_ROOT)) {
    const problems = checkReconfiguration(cell, subject.changes, origin.recordedMs);
    if (problems.length > 0) return refuse(...problems);
  }
  return judgement;
}

function refuse(...refusals: string[]): Ruling {
  return { rules: [], tiers: [], refusals };
}

/** A release is its requester's business, and that of every operator and auditor. */
export function hasStanding(identity: Identity, requester: string): boolean {
  return mayAudit(identity) || identity.name === requester;
}
