import {
  appendLeaf,
  EvidenceError,
  rangeRoot,
  type Checkpoint,
  type CompactRange,
} from '@aegis/evidence';

export interface TreeState {
  /** As of the latest checkpoint on the ledger. */
  sealed: CompactRange;
  /** The leaves since. */
  unsealed: string[];
}

/** The RFC 6962 tree of all messages. A checkpoint comes after what it covers, so the latest leaves are kept apart. */
export class Tree {
  private readonly state: TreeState;

  constructor(state: TreeState = { sealed: { size: 0, hashes: [] }, unsealed: [] }) {
    this.state = structuredClone(state);
  }

  get size(): number {
    return this.state.sealed.size + this.state.unsealed.length;
  }

  snapshot(): TreeState {
    return structuredClone(this.state);
  }

  add(leaf: string): void {
    this.state.unsealed.push(leaf);
  }

  /** Undefined for a size beyond the tree, or before its latest checkpoint. */
  rootAt(size: number): string | undefined {
    const range = this.rangeAt(size);
    return range && rangeRoot(range);
  }

  /** Takes a checkpoint that the ledger itself holds. */
  seal({ size, root }: Checkpoint): void {
    const range = this.rangeAt(size);
    if (!range || rangeRoot(range) !== root)
      throw new EvidenceError(
        'certificate',
        `its checkpoint is not that of the first ${size} messages`,
      );
    this.state.unsealed.splice(0, size - this.state.sealed.size);
    this.state.sealed = range;
  }

  private rangeAt(size: number): CompactRange | undefined {
    const { sealed, unsealed } = this.state;
    if (size < sealed.size || size > this.size) return undefined;
    const range = { size: sealed.size, hashes: [...sealed.hashes] };
    for (const leaf of unsealed.slice(0, size - sealed.size)) appendLeaf(range, leaf);
    return range;
  }
}
