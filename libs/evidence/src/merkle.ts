import { nodeHash } from '#primitives';
import { concatBytes } from './encoding.ts';
import { sha256 } from './hash.ts';
import { isCount } from './shape.ts';

/** RFC 6962's leaf: SHA-256(0x00 || data). */
export function leafHash(data: string | Uint8Array): string {
  return sha256(typeof data === 'string' ? `\0${data}` : concatBytes(new Uint8Array(1), data));
}

export function merkleRoot(leafHashes: readonly string[]): string {
  return new MerkleTree(leafHashes).root;
}

/** An RFC 6962 tree that keeps every level, so a path costs no hashing. */
export class MerkleTree {
  readonly root: string;
  readonly size: number;
  private readonly levels: (readonly string[])[];

  constructor(leafHashes: readonly string[]) {
    let level: readonly string[] = leafHashes.slice();
    this.levels = [level];
    while (level.length > 1) {
      level = parentsOf(level);
      this.levels.push(level);
    }
    this.size = leafHashes.length;
    this.root = level[0] ?? sha256('');
  }

  inclusionPath(index: number): string[] {
    if (!isCount(index) || index >= this.size) {
      throw new RangeError(`a tree of ${this.size} leaves has no leaf ${index}`);
    }
    return this.siblingsFrom(0, index);
  }

  /** Proves that the first `oldSize` leaves, at least one, are a prefix of this tree. */
  consistencyPath(oldSize: number): string[] {
    if (!isCount(oldSize) || oldSize === 0 || oldSize > this.size) {
      throw new RangeError(`a tree of ${this.size} leaves has no proof from size ${oldSize}`);
    }
    if (oldSize === this.size) return [];
    // Start at the largest full subtree that ends the old tree.
    let height = 0;
    let index = oldSize - 1;
    for (; index % 2 === 1; index >>= 1) height++;
    const siblings = this.siblingsFrom(height, index);
    // At index 0 that subtree is the old root, which the verifier has.
    return index === 0 ? siblings : [this.levels[height]?.[index] as string, ...siblings];
  }

  private siblingsFrom(height: number, index: number): string[] {
    const path: string[] = [];
    for (; height < this.levels.length; height++, index >>= 1) {
      const sibling = this.levels[height]?.[index ^ 1];
      if (sibling !== undefined) path.push(sibling);
    }
    return path;
  }
}

/** A last node with no sibling moves up unchanged, which gives RFC 6962's shape. */
function parentsOf(level: readonly string[]): string[] {
  const parents: string[] = [];
  for (let index = 0; index < level.length; index += 2) {
    const left = level[index] as string;
    const right = level[index + 1];
    parents.push(right === undefined ? left : nodeHash(left, right));
  }
  return parents;
}
