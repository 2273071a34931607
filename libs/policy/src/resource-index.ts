import type { ResourcePattern } from './patterns.ts';

interface Branch<T> {
  children: Map<string, Branch<T>>;
  /** Positions of the entries with a pattern whose literal prefix ends here. */
  positions: number[];
  parent?: Branch<T>;
  candidates?: readonly T[];
}

/** Finds the entries that name a resource, trying only those whose literal prefix it shares. */
export class ResourceIndex<T extends { resources: readonly ResourcePattern[] }> {
  readonly #entries: readonly T[];
  readonly #root: Branch<T> = { children: new Map(), positions: [] };

  constructor(entries: readonly T[]) {
    this.#entries = entries;
    entries.forEach(({ resources }, position) => {
      for (const { prefix } of resources) this.#grow(prefix).positions.push(position);
    });
  }

  /** The entries that match `resource` and that `accepts`, in the file's order. */
  matching(resource: string, accepts: (entry: T) => boolean): T[] {
    const segments = resource.split('/');
    let branch = this.#root;
    for (const segment of segments) {
      const child = branch.children.get(segment);
      if (!child) break;
      branch = child;
    }
    branch.candidates ??= this.#gather(branch);
    return branch.candidates.filter(
      (entry) => accepts(entry) && entry.resources.some(({ matches }) => matches(segments)),
    );
  }

  #grow(prefix: readonly string[]): Branch<T> {
    return prefix.reduce((parent, segment) => {
      const child = parent.children.get(segment) ?? { children: new Map(), positions: [], parent };
      parent.children.set(segment, child);
      return child;
    }, this.#root);
  }

  #gather(leaf: Branch<T>): T[] {
    const positions = new Set<number>();
    for (let branch: Branch<T> | undefined = leaf; branch; branch = branch.parent) {
      for (const position of branch.positions) positions.add(position);
    }
    return this.#entries.filter((_, position) => positions.has(position));
  }
}
