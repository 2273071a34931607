import { changedName } from '@aegis/policy';
import { configEntryOf, type Cell, type Release, type Store, type Table } from '@aegis/protocol';
import type { SecretStore } from './secret-store.ts';

/** Removes a stored secret's value once the configuration has moved on from it. */
export class SecretVersions {
  private readonly current: Table<string>;
  private readonly superseded: Table<[credential: string, version: string]>;

  constructor(
    private readonly cell: Cell,
    store: Store,
    private readonly secrets: Pick<SecretStore, 'remove'>,
  ) {
    this.current = store.table('secret-versions');
    this.superseded = store.table('superseded-secrets');
    cell.observe({
      ended: (release, { revision }) => revision === undefined || this.note(release),
    });
  }

  /** Only for a reader at the ledger's head: during a rebuild, a superseded version may yet come back. */
  removeUnused(): void {
    for (const [key, [credential, version]] of this.superseded.entries()) {
      if (this.current.get(credential) !== version) this.secrets.remove(credential, version);
      this.superseded.delete(key);
    }
  }

  private note({ request }: Release): void {
    for (const change of request.changes ?? []) {
      const entry = configEntryOf(changedName(change));
      if (entry?.section !== 'credentials') continue;
      const before = this.current.get(entry.name);
      if (before !== undefined)
        this.superseded.set(`${entry.name}/${before}`, [entry.name, before]);
      const now = this.cell.state.configuration.credentials.get(entry.name);
      if (now?.backend === 'secret') this.current.set(entry.name, now.version);
      else this.current.delete(entry.name);
    }
  }
}
