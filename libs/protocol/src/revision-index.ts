import type { Json } from '@aegis/evidence';
import { changedName, type Change } from '@aegis/policy';
import type { Archive, Store, Table } from './store.ts';

/** One change of one resource; a deletion has no document. */
export interface Version {
  revision: number;
  document?: Json;
}

/** Every version of every resource, numbered per resource so that any past one is a binary search away. */
export class RevisionIndex {
  private readonly counts: Table<number>;
  private readonly versions: Archive<Version>;

  constructor(store: Store) {
    this.counts = store.table('version-counts');
    this.versions = store.archive('resource-versions');
  }

  add(changes: readonly Change[], revision: number): void {
    for (const change of changes) {
      const name = changedName(change);
      const count = this.counts.get(name) ?? 0;
      const version = 'set' in change ? { revision, document: change.document } : { revision };
      this.versions.set(versionKey(name, count), version);
      this.counts.set(name, count + 1);
    }
  }

  /** Every name there has ever been, in an order that only grows at its end. */
  names(): IterableIterator<string> {
    return this.counts.keys();
  }

  /** The last change of a resource at or before a revision. */
  versionAt(name: string, revision: number): Version | undefined {
    let found: Version | undefined;
    let low = 0;
    let high = (this.counts.get(name) ?? 0) - 1;
    // The newest is tried first, because it is the one most asked for.
    for (let probe = high; low <= high; probe = (low + high) >> 1) {
      const version = this.versions.get(versionKey(name, probe));
      if (version && version.revision <= revision) {
        found = version;
        low = probe + 1;
      } else high = probe - 1;
    }
    return found;
  }
}

function versionKey(name: string, ordinal: number): string {
  return `${name}//${ordinal}`;
}
