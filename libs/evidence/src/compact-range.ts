import { nodeHash } from '#primitives';
import { sha256 } from './hash.ts';

/** A growing RFC 6962 tree as the roots of its full subtrees, largest first. Plain JSON. */
export interface CompactRange {
  size: number;
  hashes: string[];
}

export function appendLeaf(range: CompactRange, leafHash: string): void {
  let node = leafHash;
  // Each trailing 1 bit of the size is a subtree that the new leaf completes.
  for (let size = range.size; size % 2 === 1; size = (size - 1) / 2) {
    node = nodeHash(range.hashes.pop() as string, node);
  }
  range.hashes.push(node);
  range.size++;
}

export function rangeRoot(range: CompactRange): string {
  if (range.size === 0) return sha256('');
  return range.hashes.reduceRight((right, left) => nodeHash(left, right));
}
