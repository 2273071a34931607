import type { Principal } from '@aegis/policy';
import { HISTORY_REQUESTS, type HistoryAnswers } from './history-calls.ts';
import { Refusal } from './refusal.ts';
import type { RequestKind } from './requests.ts';

export type Role = Principal['kind'];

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
const SENDERS: Record<RequestKind, readonly Role[]> = {
  // The swarm asks for its plans, and `planProblem` refuses all else.
  release: [...ACTORS, 'swarm'],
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

  docket: LENSES,
  verdict: LENSES,

  controls: OVERSEERS,
  diff: OVERSEERS,
  log: OVERSEERS,
  ledger: OVERSEERS,
  attachments: OVERSEERS,
  statement: OVERSEERS,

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

export function maySend({ kind: role }: Pick<Principal, 'kind'>, kind: RequestKind): boolean {
  return SENDERS[kind].includes(role);
}

/** @throws Refusal */
export function requireSender(sender: Principal, kind: RequestKind): void {
  if (!maySend(sender, kind)) throw new Refusal('forbidden', whyNotSender(sender, kind));
}

export function whyNotSender({ name, kind: role }: Principal, kind: RequestKind): string {
  const senders = SENDERS[kind].flatMap((sender) => (sender === 'swarm' ? [] : ROLE_NAMES[sender]));
  return `only ${senders.join(' or ')} may send a request of kind ${kind}, and ${name} is ${ROLE_NAMES[role]}`;
}

/** Whether it may read all that the cell has recorded, whoever it concerns. */
export function mayAudit(identity: Pick<Principal, 'kind'>): boolean {
  return OVERSEERS.includes(identity.kind);
}
