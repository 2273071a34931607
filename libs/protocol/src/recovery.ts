import { utf8Length, type Json } from '@aegis/evidence';
import { BOUNDS } from './bounds.ts';
import type { Cell } from './cell.ts';
import { configResource, POLICY_RESOURCE } from './config-names.ts';
import type { Recovery } from './events.ts';
import { checkReconfiguration } from './record-check.ts';

/** Left on both signers' shelves by `aegis recover`. Together they could sign anything, so it gives nobody more. */
export interface RecoveryOrder {
  id: string;
  operator: string;
  key: string;
  /** A policy to put in force as well, for when the present one names nobody who is left. */
  policy?: string | undefined;
}

/** What a signer signs for the order; or why it will not. */
export function recoveryFor(
  cell: Cell,
  { id, operator, key, policy }: RecoveryOrder,
  nowMs: number,
): Recovery | string {
  const groups = [...(cell.state.configuration.operators.get(operator)?.groups ?? [])];
  const changes: { set: string; document: Json }[] = [
    { set: configResource('operators', operator), document: { keys: [key], groups } },
  ];
  if (policy !== undefined) changes.push({ set: POLICY_RESOURCE, document: { source: policy } });
  // Far past this it would not fit in a block, and the order would stop the signer at every start.
  if (utf8Length(JSON.stringify(changes)) > BOUNDS.requestBytes)
    return `the policy is too large: a change is at most ${BOUNDS.requestBytes / 1024} KiB`;
  const problems = checkReconfiguration(cell, changes, nowMs);
  return problems.length > 0
    ? problems.join('; ')
    : { id, config: cell.state.versions.config, changes };
}
