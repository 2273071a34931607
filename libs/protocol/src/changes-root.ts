import { canonicalJson, leafHash, merkleRoot } from '@aegis/evidence';
import type { Change } from '@aegis/policy';

/** What both keys sign of a revision, so that a watcher can be shown one change without the others. */
export function changesRoot(changes: readonly Change[]): string {
  return merkleRoot(changes.map(changeLeaf));
}

export function changeLeaf(change: Change): string {
  return leafHash(canonicalJson(change));
}
