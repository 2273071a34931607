import { isUnder, type Principal } from '@aegis/policy';
import { CONFIG_ROOT } from './config-names.ts';
import type { Identity } from './configuration.ts';
import { HISTORY_REQUESTS, type HistoryAnswers } from './history-calls.ts';
import { DEFAULT_ROLES, OPERATOR_ROLES, type OperatorRole } from './operator-roles.ts';
import { Refusal } from './refusal.ts';
import type { Request, RequestKind } from './requests.ts';

export type Role = Principal['kind'];

/**
 * A kind of request, with releases on the cell itself told apart: to `operate` is to roll back, tag,
 * unfreeze or lift, and to `configure` is all else under `aegis/`.
 */
export type Act = RequestKind | 'operate' | 'configure';

type Sender = Pick<Identity, 'kind' | 'roles' | 'via'>;

const OPERATORS: readonly Role[] = ['operator'];
/** Those who act. */
const ACTORS: readonly Role[] = ['agent', 'operator'];
/** Those who see everything. */
const OVERSEERS: readonly Role[] = ['operator', 'auditor'];
/** An agent is then answered only about what is its own. */
const EVERYONE: readonly Role[] = ['agent', 'operator', 'auditor'];
/** Users' own lenses, which may send nothing else. */
const LENSES: readonly Role[] = ['lens'];

export const ROLE_NAMES: Record<Role, string> = {
  agent: 'an agent',
  operator: 'an operator',
  auditor: 'an auditor',
  lens: 'a lens',
  swarm: 'the swarm',
};

/** Who may send each kind of request. The door asks, and so does whoever gives a request its effect. */
const SENDERS: Record<Act, readonly Role[]> = {
  // The swarm asks for its plans, and `planProblem` refuses all else.
  release: [...ACTORS, 'swarm'],
  operate: [...ACTORS, 'swarm'],
  configure: [...ACTORS, 'swarm'],
  assess: ACTORS,
  record: ACTORS,
  cancel: ACTORS,
  report: ACTORS,
  redeem: ACTORS,
  tether: ACTORS,
  untether: ACTORS,
  heartbeat: ACTORS,
  renew: ACTORS,
  give_back: ACTORS,

  vote: OPERATORS,
  modify: OPERATORS,
  dismiss: OPERATORS,
  freeze: OPERATORS,
  revoke: OPERATORS,
  plan: OPERATORS,
  next_key: OPERATORS,
  stage_secret: OPERATORS,
  invite: OPERATORS,
  sign_in: OPERATORS,
  sign_out: OPERATORS,
  whoami: OPERATORS,

  docket: LENSES,
  verdict: LENSES,

  controls: OVERSEERS,
  diff: OVERSEERS,
  log: OVERSEERS,
  ledger: OVERSEERS,
  attachments: OVERSEERS,
  statement: OVERSEERS,
  sign_ins: OVERSEERS,
  inbox: OVERSEERS,
  health: OVERSEERS,

  connect: EVERYONE,
  show: EVERYONE,
  pending: EVERYONE,
  case: EVERYONE,
  cases: EVERYONE,
  state: EVERYONE,
  changes: EVERYONE,
  leases: EVERYONE,
  tethers: EVERYONE,
  // An auditor attaches the evidence for a finding.
  upload: EVERYONE,
  // The swarm gets only the image or report of an incident that it is working on.
  download: [...EVERYONE, 'swarm'],
  agent_bundle: EVERYONE,
  statements: EVERYONE,
  // These only read, and their handlers narrow them with `mayAudit`.
  ...(Object.fromEntries(
    HISTORY_REQUESTS.map(({ shape }) => [shape.kind.value, EVERYONE]),
  ) as Record<keyof HistoryAnswers, readonly Role[]>),
};

// prettier-ignore
const READING: readonly Act[] = [
  'whoami', 'sign_ins', 'sign_out', 'inbox', 'health', 'show', 'pending', 'case', 'cases', 'state', 'changes', 'leases',
  'tethers', 'controls', 'diff', 'log', 'plan', 'releases', 'sql', 'attachments', 'download', 'statements',
];
/** What a viewer does from the command line besides. */
const VIEWING: readonly Act[] = [
  ...READING,
  'invite',
  'sign_in',
  'connect',
  'ledger',
  'agent_bundle',
];
const CASEWORK: readonly Act[] = ['assess', 'upload', 'cancel', 'statement'];
const DECIDING: readonly Act[] = ['vote', 'modify', 'dismiss'];
const MENDING: readonly Act[] = ['freeze', 'revoke', 'operate'];
const WORKING: readonly Act[] = [
  'release',
  'record',
  'report',
  'redeem',
  'tether',
  'untether',
  'heartbeat',
  'renew',
  'give_back',
];

/** Which of an operator's acts each role allows. An admin's allows them all. The policy applies as well. */
const ROLE_ACTS: Record<Exclude<OperatorRole, 'admin'>, readonly Act[]> = {
  viewer: VIEWING,
  approver: [...VIEWING, ...CASEWORK, ...DECIDING],
  sre: [...VIEWING, ...CASEWORK, ...MENDING, ...WORKING],
};

/** A browser's key gets no credential, changes no configuration and lends no key, so it cannot prolong itself. */
const LENT_ACTS: Record<NonNullable<Sender['via']>, readonly Act[]> = {
  link: ['sign_in'],
  browser: [...READING, ...CASEWORK, ...DECIDING, ...MENDING],
};

export function actOf(request: Request): Act {
  if (request.kind !== 'release' || !isUnder(request.resource, CONFIG_ROOT)) return request.kind;
  const { operation, changes } = request;
  return operation && operation.type !== 'erase' && !changes ? 'operate' : 'configure';
}

export function maySend(sender: Sender, act: Act): boolean {
  if (!SENDERS[act].includes(sender.kind)) return false;
  return sender.kind !== 'operator' || (keyAllows(sender, act) && rolesAllow(sender, act));
}

/** @throws Refusal */
export function requireSender(sender: Identity, act: Act): void {
  if (!maySend(sender, act)) throw new Refusal('forbidden', whyNotSender(sender, act));
}

export function whyNotSender(sender: Identity, act: Act): string {
  const { name, kind: role, via, roles = DEFAULT_ROLES } = sender;
  const isOnCell = act === 'operate' || act === 'configure';
  if (!SENDERS[act].includes(role)) {
    const senders = SENDERS[act].flatMap((each) => (each === 'swarm' ? [] : ROLE_NAMES[each]));
    return `only ${senders.join(' or ')} may send a request of kind ${isOnCell ? 'release' : act}, and ${name} is ${ROLE_NAMES[role]}`;
  }
  const what = isOnCell ? `${act} the cell` : `send a request of kind ${act}`;
  if (!keyAllows(sender, act))
    return via
      ? `a ${via}'s key may not ${what}; use the command line`
      : `only a sign-in link's key may ${what}`;
  const needed = OPERATOR_ROLES.filter((each) => rolesAllow({ roles: [each] }, act));
  return `it takes the role ${needed.join(' or ')} to ${what}, and ${name} has only ${roles.join(' and ')}`;
}

/** Whether it may read all that the cell has recorded, whoever it concerns. */
export function mayAudit(identity: Pick<Principal, 'kind'>): boolean {
  return OVERSEERS.includes(identity.kind);
}

function keyAllows({ via }: Sender, act: Act): boolean {
  return via ? LENT_ACTS[via].includes(act) : act !== 'sign_in';
}

function rolesAllow({ roles = DEFAULT_ROLES }: Pick<Sender, 'roles'>, act: Act): boolean {
  return roles.some((role) => role === 'admin' || ROLE_ACTS[role].includes(act));
}
