import { merkleRoot } from '@aegis/evidence';
import { AppendFile } from './append-file.ts';

const HASH_BYTES = 32;

/** An RFC 6962 tree on disk: each leaf, followed by the roots of the full subtrees that it completes. */
export class TreeFile {
  readonly file: AppendFile;

  constructor(
    path: string,
    private size: number,
  ) {
    this.file = new AppendFile(path, hashesBefore(size) * HASH_BYTES);
  }

  add(leaf: string): void {
    const end = ++this.size;
    let node = leaf;
    let hashes = leaf;
    for (let width = 1; end % (2 * width) === 0; width *= 2) {
      node = merkleRoot([this.rootOf(end - 2 * width, end - width), node]);
      hashes += node;
    }
    this.file.append(Buffer.from(hashes, 'hex'));
  }

  /** RFC 6962, section 2.1.2. From the empty tree the path is empty, as tlog-witness requires. */
  consistencyPath(oldSize: number, newSize: number): string[] {
    if (oldSize === 0) return [];
    const path: string[] = [];
    let [start, end] = [0, newSize];
    while (end !== oldSize) {
      const middle = start + leftWidth(end - start);
      if (oldSize <= middle) {
        path.unshift(this.rootOf(middle, end));
        end = middle;
      } else {
        path.unshift(this.rootOf(start, middle));
        start = middle;
      }
    }
    // From the first leaf, that subtree is the old tree, whose root the verifier has.
    return start === 0 ? path : [this.rootOf(start, end), ...path];
  }

  private rootOf(start: number, end: number): string {
    const height = Math.round(Math.log2(end - start));
    if (2 ** height === end - start)
      return this.file
        .read((hashesBefore(end - 1) + height) * HASH_BYTES, HASH_BYTES)
        .toString('hex');
    const middle = start + leftWidth(end - start);
    return merkleRoot([this.rootOf(start, middle), this.rootOf(middle, end)]);
  }
}

function hashesBefore(leafIndex: number): number {
  return 2 * leafIndex - leafIndex.toString(2).replaceAll('0', '').length;
}

/** The largest power of two below the width. */
function leftWidth(width: number): number {
  return 2 ** ((width - 1).toString(2).length - 1);
}
