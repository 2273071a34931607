import type { Json } from '@aegis/evidence';
import { changedName, isUnder, type Change } from '@aegis/policy';
import { CONFIG_ROOT, POLICY_RESOURCE } from './config-names.ts';
import { Configuration } from './configuration.ts';
import { Slot, type Store, type Table } from './store.ts';

interface Versions {
  revision: number;
  /** The revision that last changed anything under `aegis/`. */
  config: number;
  /** The revision that last changed the policy. */
  policy: number;
}

/** The map from resource name to its last permitted document. */
export class State {
  readonly configuration = new Configuration();
  private readonly documents: Table<Json>;
  private readonly counters: Slot<Versions>;

  /** @param whole Whether to keep the fleet's documents, or only the configuration. */
  constructor(
    store: Store,
    private readonly whole: boolean,
  ) {
    this.documents = store.table('documents');
    this.counters = new Slot(store, 'versions', { revision: 0, config: 0, policy: 0 });
    for (const [set, document] of this.documents.entries()) {
      if (isUnder(set, CONFIG_ROOT)) this.configuration.apply({ set, document });
    }
  }

  get versions(): Readonly<Versions> {
    return this.counters.value;
  }

  get(name: string): Json | undefined {
    return this.documents.get(name);
  }

  entries(): IterableIterator<[string, Json]> {
    return this.documents.entries();
  }

  apply(changes: readonly Change[], revision: number): void {
    const versions = this.counters.value;
    versions.revision = revision;
    for (const change of changes) {
      const name = changedName(change);
      const isConfig = isUnder(name, CONFIG_ROOT);
      if (!isConfig && !this.whole) continue;
      if ('set' in change) this.documents.set(name, change.document);
      else this.documents.delete(name);
      if (!isConfig) continue;
      this.configuration.apply(change);
      versions.config = revision;
      if (name === POLICY_RESOURCE) versions.policy = revision;
    }
    this.counters.save();
  }
}
