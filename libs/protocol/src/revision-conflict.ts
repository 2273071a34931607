import { changedName } from '@aegis/policy';
import type { Cell } from './cell.ts';
import type { Release } from './release.ts';

/** The state as the permits that come earlier in the same block will leave it. */
export interface DraftedState {
  revision: number;
  changedAt: ReadonlyMap<string, number>;
}

/** Why the release's `if_revision` does not hold. The AEGIS-key signer asks, and so does an audit. */
export function revisionConflict(
  cell: Cell,
  { request }: Release,
  drafted: DraftedState,
): string | undefined {
  const expected = request.if_revision;
  if (expected === undefined) return undefined;
  if (expected > drafted.revision)
    return `revision ${expected} does not exist; the state is at revision ${drafted.revision}`;
  for (const name of [request.resource, ...(request.changes ?? []).map(changedName)]) {
    const changedAt = drafted.changedAt.get(name) ?? cell.past.revisions.lastChange(name);
    if (changedAt > expected)
      return `${name} was changed in revision ${changedAt}, after revision ${expected}`;
  }
  return undefined;
}
