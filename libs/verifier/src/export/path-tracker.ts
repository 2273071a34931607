import { merkleRoot } from '@aegis/evidence';

interface Subtree {
  hash: string;
  size: number;
  /** Of the wanted leaves in it. */
  paths: string[][];
}

/** Builds the inclusion paths of a few leaves as an RFC 6962 tree grows, without keeping the tree. */
export class PathTracker {
  private readonly subtrees: Subtree[] = [];

  /** @param path Filled in as the tree grows, and whole after `finish`. */
  add(leaf: string, path?: string[]): void {
    this.subtrees.push({ hash: leaf, size: 1, paths: path ? [path] : [] });
    while (this.subtrees.at(-2)?.size === this.subtrees.at(-1)?.size) this.joinLastTwo();
  }

  finish(): void {
    while (this.subtrees.length > 1) this.joinLastTwo();
  }

  private joinLastTwo(): void {
    const [left, right] = this.subtrees.splice(-2) as [Subtree, Subtree];
    for (const path of left.paths) path.push(right.hash);
    for (const path of right.paths) path.push(left.hash);
    this.subtrees.push({
      hash: merkleRoot([left.hash, right.hash]),
      size: left.size + right.size,
      paths: left.paths.concat(right.paths),
    });
  }
}
