import { nodeHash } from '#primitives';
import { isHex32 } from './encoding.ts';
import { isCount } from './shape.ts';

export interface InclusionProof {
  leafHash: string;
  index: number;
  size: number;
  path: readonly string[];
  root: string;
}

export interface ConsistencyProof {
  oldSize: number;
  newSize: number;
  oldRoot: string;
  newRoot: string;
  path: readonly string[];
}

export function verifyInclusion({ leafHash, index, size, path, root }: InclusionProof): boolean {
  if (!isCount(index) || !isCount(size) || index >= size) return false;
  const sides = siblingSides(index, size - 1);
  return isHex32(leafHash) && fitsSides(path, sides) && climb(leafHash, path, sides) === root;
}

/** False when the old tree is empty: every tree extends that one, so a proof would say nothing. */
export function verifyConsistency(proof: ConsistencyProof): boolean {
  const { oldSize, newSize, oldRoot, newRoot, path } = proof;
  if (!isCount(oldSize) || !isCount(newSize) || oldSize === 0 || oldSize > newSize) return false;
  if (oldSize === newSize) return path.length === 0 && oldRoot === newRoot;

  // Both roots are rebuilt from the largest full subtree that ends the old tree.
  let index = oldSize - 1;
  let lastIndex = newSize - 1;
  while (index % 2 === 1) {
    index = parentIndex(index);
    lastIndex = parentIndex(lastIndex);
  }
  const [subtree, ...siblings] = index === 0 ? [oldRoot, ...path] : path;
  const sides = siblingSides(index, lastIndex);
  if (!isHex32(subtree) || !fitsSides(siblings, sides)) return false;
  const rebuiltOldRoot = siblings
    .filter((_, step) => sides[step] === 'left')
    .reduce((node, sibling) => nodeHash(sibling, node), subtree);
  return rebuiltOldRoot === oldRoot && climb(subtree, siblings, sides) === newRoot;
}

type Side = 'left' | 'right';

/** Where each sibling stands on the way from a node to the root. */
function siblingSides(index: number, lastIndex: number): Side[] {
  const sides: Side[] = [];
  for (; lastIndex > 0; index = parentIndex(index), lastIndex = parentIndex(lastIndex)) {
    if (index % 2 === 1) sides.push('left');
    else if (index < lastIndex) sides.push('right');
  }
  return sides;
}

function fitsSides(path: readonly string[], sides: Side[]): boolean {
  return path.length === sides.length && sides.every((_, step) => isHex32(path[step]));
}

function climb(start: string, path: readonly string[], sides: Side[]): string {
  return path.reduce(
    (node, sibling, step) =>
      sides[step] === 'left' ? nodeHash(sibling, node) : nodeHash(node, sibling),
    start,
  );
}

/** Not a shift: those wrap at 32 bits, and a ledger can outgrow that. */
function parentIndex(index: number): number {
  return Math.floor(index / 2);
}
