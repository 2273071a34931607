import type { SigningKey } from '@aegis/evidence';
import type { Cell } from './cell.ts';
import { changesRoot } from './changes-root.ts';
import { STALE_PLAN } from './operation-names.ts';
import { changesState, type Release } from './release.ts';
import { currentPlan } from './rollback-plan.ts';

/** What a signer vouches for besides the request itself. */
export interface Terms {
  changes_root: string | undefined;
  handover: string | undefined;
}

/** Each signer works these out from its own index. A string says why it cannot sign. */
export function termsOf(cell: Cell, release: Release, key: SigningKey): Terms | string {
  const { operation, changes } = release.request;
  const { revision } = cell.state.versions;
  if (operation && 'revision' in operation && operation.revision > revision) {
    return `revision ${operation.revision} does not exist; the state is at revision ${revision}`;
  }
  if (operation?.type === 'tag' && cell.controls.tags.has(operation.name)) {
    return `tag ${operation.name} exists, and a tag never moves`;
  }
  const listedRoot = changes && changesState(release.request) ? changesRoot(changes) : undefined;
  if (operation?.type !== 'rollback') {
    const handover = cell.roster.handoverFor(changes);
    return { changes_root: listedRoot, handover: handover && key.sign(handover.text) };
  }
  const { root } = currentPlan(cell, release, operation);
  return (operation.changes_root ?? root) === root && (listedRoot ?? root) === root
    ? { changes_root: root, handover: undefined }
    : STALE_PLAN;
}
