import type { Json } from '@aegis/evidence';
import { changedName, type Change } from '@aegis/policy';
import { ordinalKey, Series, type Archive, type Store, type Table } from './store.ts';

/** One change of one resource; a deletion has no document. */
export interface Version {
  revision: number;
  agent: string;
  document?: Json;
}

export interface Revision {
  timeMs: number;
  agent: string;
  action: string;
  /** Missing for the first configuration and for a recovery. */
  release?: string | undefined;
  /** The resources changed, in the order that the signed root covers. */
  names: string[];
}

/** Every version of every resource, numbered per resource so that any past one is a binary search away. */
export class RevisionIndex {
  private readonly latest: Table<[count: number, revision: number]>;
  private readonly versions: Archive<Version>;
  private readonly revisions: Series<Revision>;

  constructor(store: Store) {
    this.latest = store.table('latest-versions');
    this.versions = store.archive('resource-versions');
    this.revisions = new Series(store, 'revisions');
  }

  add(revision: number, changes: readonly Change[], origin: Omit<Revision, 'names'>): void {
    const { agent } = origin;
    for (const change of changes) {
      const name = changedName(change);
      const [count] = this.latest.get(name) ?? [0];
      const version =
        'set' in change ? { revision, agent, document: change.document } : { revision, agent };
      this.versions.set(versionKey(name, count), version);
      this.latest.set(name, [count + 1, revision]);
    }
    this.revisions.set(revision, { ...origin, names: changes.map(changedName) });
  }

  get(revision: number): Revision | undefined {
    return this.revisions.at(revision);
  }

  /** Every name there has ever been, in an order that only grows at its end. */
  names(): IterableIterator<string> {
    return this.latest.keys();
  }

  /** The revision that last changed a resource; 0 if none has. */
  lastChange(name: string): number {
    return this.latest.get(name)?.[1] ?? 0;
  }

  /** The last change of a resource at or before a revision. */
  versionAt(name: string, revision: number): Version | undefined {
    const [version] = this.history(name, revision);
    return version;
  }

  /** A resource's versions from that one back to its first. */
  *history(name: string, revision: number): Generator<Version> {
    const [count, last] = this.latest.get(name) ?? [0, 0];
    const read = (ordinal: number): Version =>
      this.versions.get(versionKey(name, ordinal)) as Version;
    const known =
      revision >= last ? count : countWhile(count, (ordinal) => read(ordinal).revision <= revision);
    for (let ordinal = known - 1; ordinal >= 0; ordinal--) yield read(ordinal);
  }

  /** The last revision made by that time; undefined if the cell is younger. */
  revisionAt(timeMs: number, newest: number): number | undefined {
    const count = countWhile(
      newest + 1,
      (revision) => (this.get(revision)?.timeMs ?? Infinity) <= timeMs,
    );
    return count > 0 ? count - 1 : undefined;
  }
}

function versionKey(name: string, ordinal: number): string {
  return `${name}//${ordinalKey(ordinal)}`;
}

/** How many of the first indexes satisfy a test that holds up to some point and never after. */
function countWhile(length: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
