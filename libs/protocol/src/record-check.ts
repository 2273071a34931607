import { changedName, type Change } from '@aegis/policy';
import type { Cell } from './cell.ts';
import { addedIdentities, checkConfigChanges } from './config-check.ts';
import type { ServiceDocument } from './config-documents.ts';
import { configEntryOf } from './config-names.ts';
import { endorsementText } from './roster.ts';

/** What is wrong with these changes under `aegis/`, given also what the cell has revoked and retired. */
export function checkReconfiguration(
  cell: Cell,
  changes: readonly Change[],
  nowMs: number,
): string[] {
  const { controls } = cell;
  const problems = checkConfigChanges(cell.state.configuration, changes, nowMs, ({ name, keys }) =>
    keys.every((key) => controls.revocationOf({ agent: name, key })),
  );
  if (problems.length > 0) return problems;
  const revived = addedIdentities(changes)
    .filter(({ name, keys }) => keys.some((key) => controls.revocationOf({ agent: name, key })))
    .map(
      ({ name }) =>
        `${name}, or a key given for it, is revoked, and revocation is final; use a new name or key`,
    );
  return [...revived, ...changes.flatMap((change) => serviceKeyProblem(cell, change) ?? [])];
}

function serviceKeyProblem({ id, roster }: Cell, change: Change): string | undefined {
  const entry = configEntryOf(changedName(change));
  if (entry?.section !== 'services' || !('set' in change)) return undefined;
  const { endorsement, ...keys } = change.document as ServiceDocument;
  if (roster.hasEverUsed(keys.key))
    return `a service has used the key given for ${entry.name} before`;
  return roster.isSignedBy(entry.name, endorsementText(id, entry.name, keys), endorsement)
    ? undefined
    : `the key given for ${entry.name} is not one that this service made; use \`aegis rotate\``;
}
