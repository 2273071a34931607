import {
  BUILT_IN_LENSES,
  changedName,
  compilePolicy,
  PolicyError,
  SWARM,
  type Change,
  type Policy,
  type Tier,
} from '@aegis/policy';
import type * as z from 'zod';
import {
  credentialDocument,
  identityDocument,
  operatorDocument,
  policyDocument,
  serviceDocument,
  type IdentityDocument,
  type PolicyDocument,
} from './config-documents.ts';
import {
  configEntryOf,
  configResource,
  CONFIGURE_ACTION,
  POLICY_RESOURCE,
  SECTIONS,
} from './config-names.ts';
import { identityFrom, type Configuration, type Identity } from './configuration.ts';
import * as field from './fields.ts';
import { maySend } from './roles.ts';
import { ROLE_NAMES } from './roles.ts';
import { peopleWithoutSwarm } from './tally.ts';

/** What is wrong with making these changes under `aegis/`; nothing, when they may be applied. */
export function checkConfigChanges(
  current: Configuration,
  changes: readonly Change[],
  nowMs: number,
  isRevoked: (identity: Identity) => boolean = () => false,
): string[] {
  const malformed = changes.flatMap((change) => {
    const problem = documentProblem(change);
    return problem ? [`${changedName(change)}: ${problem}`] : [];
  });
  if (malformed.length > 0) return malformed;

  const changed = new Set(changes.map(changedName));
  const survives = ({ kind, name }: Identity): boolean =>
    kind === 'swarm' || !changed.has(configResource(SECTIONS[kind], name));
  const added = addedIdentities(changes);
  const clashes = identityClashes(current, added, survives);
  if (clashes.length > 0) return clashes;

  const draft = changes.find((change) => changedName(change) === POLICY_RESOURCE);
  const source =
    draft && 'set' in draft ? (draft.document as PolicyDocument).source : current.policySource;
  const afterwards = (role: 'operator' | 'lens'): Identity[] => [
    ...[...current[SECTIONS[role]].values()].filter(survives),
    ...added.filter(({ kind }) => kind === role),
  ];
  const operators = afterwards('operator').filter((operator) => !isRevoked(operator));
  const lenses = afterwards('lens').map(({ name }) => name);
  try {
    const policy = draft ? compilePolicy(source, lenses) : current.policy;
    const needed = policy.ownLenses.find((lens) => !lenses.includes(lens));
    if (needed !== undefined)
      return [`the policy names the lens ${needed}; take it out of its tiers first, or revoke it`];
    return operators.some((operator) => canChangePolicy(operator, operators, policy, source, nowMs))
      ? []
      : [
          `nobody could change the policy afterwards: an operator with the role admin needs a rule for ${CONFIGURE_ACTION} on ${POLICY_RESOURCE}, and enough other operators to approve it`,
        ];
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    return error.problems.map(
      ({ line, message }) => `${POLICY_RESOURCE}: line ${line}: ${message}`,
    );
  }
}

function documentProblem(change: Change): string | undefined {
  const resource = changedName(change);
  if (resource === POLICY_RESOURCE) {
    return 'set' in change
      ? problemWith(policyDocument, change.document)
      : 'a cell must have a policy';
  }
  const entry = configEntryOf(resource);
  if (!entry) {
    return 'the configuration is aegis/policy, aegis/agents/NAME, aegis/operators/NAME, aegis/auditors/NAME, aegis/lenses/NAME, aegis/credentials/NAME and aegis/services/NAME';
  }
  if (entry.section === 'services') {
    return 'set' in change
      ? problemWith(serviceDocument, change.document)
      : 'a service must have a key';
  }
  if (!('set' in change)) return undefined;
  const reserved = entry.section === 'lenses' ? BUILT_IN_LENSES : [SWARM];
  if (entry.section !== 'credentials' && reserved.includes(entry.name))
    return `the name ${entry.name} is built in; choose another`;
  const schema =
    entry.section === 'credentials'
      ? credentialDocument
      : entry.section === 'operators'
        ? operatorDocument
        : identityDocument;
  return problemWith(field.name, entry.name) ?? problemWith(schema, change.document);
}

function problemWith(schema: z.ZodType, value: unknown): string | undefined {
  const { error } = schema.safeParse(value);
  return error && field.describeProblem(error);
}

export function addedIdentities(changes: readonly Change[]): Identity[] {
  return changes.flatMap((change) => {
    const entry = configEntryOf(changedName(change));
    return 'set' in change &&
      entry &&
      entry.section !== 'credentials' &&
      entry.section !== 'services'
      ? [identityFrom(entry.section, entry.name, change.document as IdentityDocument)]
      : [];
  });
}

/** One name and one key mean one party, or a requester could approve itself under an alias. */
function identityClashes(
  current: Configuration,
  added: readonly Identity[],
  survives: (identity: Identity) => boolean,
): string[] {
  const surviving = (identity?: Identity): Identity | undefined =>
    identity && survives(identity) ? identity : undefined;
  const byName = new Map<string, Identity>();
  const byKey = new Map<string, Identity>();
  const clashes: string[] = [];
  for (const identity of added) {
    const namesake = byName.get(identity.name) ?? surviving(current.identity(identity.name));
    if (namesake)
      clashes.push(`${identity.name} is already the name of ${ROLE_NAMES[namesake.kind]}`);
    byName.set(identity.name, identity);
    for (const key of identity.keys) {
      const owner = byKey.get(key) ?? surviving(current.ownerOf(key));
      if (owner)
        clashes.push(`the key given for ${identity.name} already belongs to ${owner.name}`);
      byKey.set(key, identity);
    }
  }
  return clashes;
}

function canChangePolicy(
  requester: Identity,
  operators: readonly Identity[],
  policy: Policy,
  source: string,
  timeMs: number,
): boolean {
  const { tiers, refusals } = policy.judge({
    requester,
    action: CONFIGURE_ACTION,
    resource: POLICY_RESOURCE,
    params: {},
    changes: [{ set: POLICY_RESOURCE, document: { source } }],
    timeMs,
  });
  const canBeMet = (tier: Tier): boolean =>
    operators.filter(
      (other) => other !== requester && maySend(other, 'vote') && tier.mayApprove(other),
    ).length >= peopleWithoutSwarm(tier) &&
    (!tier.escalate || canBeMet(tier.escalate));
  return maySend(requester, 'configure') && refusals.length === 0 && tiers.every(canBeMet);
}
