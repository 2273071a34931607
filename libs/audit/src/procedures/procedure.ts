import type { JsonObject } from '@aegis/evidence';
import { changedName } from '@aegis/policy';
import { authenticSigner, ruleOn, type Cell, type Release, type Tally } from '@aegis/protocol';
import type { ClaimedEnding } from '../judges/hearing.ts';

/** What a procedure can ask of a release that has ended, with each variable's CEL type. */
export const FACT_TYPES = {
  id: 'string',
  agent: 'string',
  groups: 'list<string>',
  action: 'string',
  resource: 'string',
  params: 'map<string, dyn>',
  credential: 'string',
  changed: 'list<string>',
  operation: 'string',
  outcome: 'string',
  reasons: 'list<string>',
  rules: 'list<string>',
  tiers: 'list<string>',
  verdicts: 'map<string, string>',
  approvers: 'list<string>',
  requested_at: 'google.protobuf.Timestamp',
  ended_at: 'google.protobuf.Timestamp',
  reported: 'string',
  redeemed: 'bool',
};

/** Times are in milliseconds. */
export type Facts = JsonObject & Record<'id' | 'agent' | 'action' | 'resource', string>;

export interface Procedure {
  name: string;
  when: string | undefined;
  require: string;
  /** It asks what happened after the ending, so it must wait for the whole export. */
  looksAhead: boolean;
  /** Undefined if it does not apply, true if it holds, and otherwise what is wrong. */
  test(facts: Facts): string | true | undefined;
}

export function factsOf(
  cell: Cell,
  release: Release,
  { tiers }: Tally,
  { outcome, reasons, timeMs }: ClaimedEnding,
): Facts {
  const { id, origin, request, verdicts, votes } = release;
  const approvers = votes.flatMap(
    (vote) => (vote.vote === 'approve' && authenticSigner(cell, vote.origin, 'vote')?.name) || [],
  );
  return {
    id,
    agent: origin.agent,
    groups: [...(cell.state.configuration.identity(origin.agent)?.groups ?? [])],
    action: request.action,
    resource: request.resource,
    params: request.params ?? {},
    credential: request.credential ?? '',
    changed: (request.changes ?? []).map(changedName),
    operation: request.operation?.type ?? '',
    outcome,
    reasons,
    rules: [...ruleOn(cell, release).rules],
    tiers: tiers.map(({ name }) => name),
    verdicts: Object.fromEntries(verdicts.map(({ lens, vote }) => [lens, vote])),
    approvers: [...new Set(approvers)],
    requested_at: origin.recordedMs,
    ended_at: timeMs,
  };
}
