import { isUnder, type Subject, type Tier } from '@aegis/policy';
import type { Cell } from './cell.ts';
import { checkConfigChanges } from './config-check.ts';
import { CONFIG_ROOT } from './config-names.ts';
import type { Configuration, Identity } from './configuration.ts';
import type { Origin } from './origin.ts';
import type { Release } from './release.ts';
import type { ReleaseRequest } from './requests.ts';

/** What the configuration says of a release before anyone votes. Any refusal denies it. */
export interface Ruling {
  rules: readonly string[];
  tiers: readonly Tier[];
  refusals: readonly string[];
}

// Kept on the release under a symbol, which snapshots leave out.
const CACHED = Symbol('ruling');

export function ruleOn(
  cell: Cell,
  release: Release & { [CACHED]?: [config: number, Ruling] },
): Ruling {
  const { config } = cell.state.versions;
  if (release[CACHED]?.[0] !== config)
    release[CACHED] = [config, rule(cell.state.configuration, release)];
  return release[CACHED][1];
}

/** Whoever signed, if that key still belongs to that name. */
export function signerOf(
  configuration: Configuration,
  { agent, key }: Pick<Origin, 'agent' | 'key'>,
): Identity | undefined {
  const owner = configuration.ownerOf(key);
  return owner?.name === agent ? owner : undefined;
}

/** The time is the one that capture recorded, so that every service comes to the same result. */
export function subjectOf(requester: Identity, request: ReleaseRequest, timeMs: number): Subject {
  const { action, resource, params = {}, changes = [], credential } = request;
  return { requester, action, resource, params, changes, credential, timeMs };
}

function rule(configuration: Configuration, { request, origin }: Release): Ruling {
  const requester = signerOf(configuration, origin);
  if (!requester) return refuse(`the key that signed this request is not a key of ${origin.agent}`);

  const subject = subjectOf(requester, request, origin.recordedMs);
  const judgement = configuration.policy.judge(subject);
  if (judgement.refusals.length > 0) return judgement;
  if (request.credential !== undefined && !configuration.credentials.has(request.credential)) {
    return refuse(`no credential is named ${request.credential}`);
  }
  if (subject.changes.length > 0 && isUnder(request.resource, CONFIG_ROOT)) {
    const problems = checkConfigChanges(configuration, subject.changes, origin.recordedMs);
    if (problems.length > 0) return refuse(...problems);
  }
  return judgement;
}

function refuse(...refusals: string[]): Ruling {
  return { rules: [], tiers: [], refusals };
}

/** A release is its requester's business, and every operator's: they may see it and cancel it. */
export function hasStanding(identity: Identity, requester: string): boolean {
  return identity.kind === 'operator' || identity.name === requester;
}
