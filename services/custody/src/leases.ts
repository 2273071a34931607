import type { Store, Table } from '@aegis/protocol';

export interface Lease {
  agent: string;
  action: string;
  resource: string;
  credential: string;
  /** Of a stored secret; a lease without one is for a token. */
  version: string | undefined;
  /** The requester's key, from the request that both signers attested. */
  sealingKey: string;
  expiresMs: number;
  /** Why no credential was handed out. Kept only so that the requester can be told. */
  refusal?: string;
}

/** Live leases by release, and by the second in which they expire. */
export class Leases {
  private readonly rows: Table<Lease>;
  private readonly expiring = new Map<number, string[]>();
  private earliestMs = Infinity;

  constructor(store: Store) {
    this.rows = store.table('leases');
    for (const [release, { expiresMs }] of this.rows.entries()) this.schedule(release, expiresMs);
  }

  get size(): number {
    return this.rows.size;
  }

  get nextExpiryMs(): number {
    return this.earliestMs;
  }

  get(release: string): Lease | undefined {
    return this.rows.get(release);
  }

  add(release: string, lease: Lease): void {
    this.rows.set(release, lease);
    this.schedule(release, lease.expiresMs);
  }

  expire(throughMs: number): void {
    this.earliestMs = Infinity;
    for (const [dueMs, releases] of this.expiring) {
      if (dueMs > throughMs) this.earliestMs = Math.min(this.earliestMs, dueMs);
      else {
        for (const release of releases) this.rows.delete(release);
        this.expiring.delete(dueMs);
      }
    }
  }

  private schedule(release: string, expiresMs: number): void {
    const dueMs = Math.ceil(expiresMs / 1000) * 1000;
    const releases = this.expiring.get(dueMs);
    if (releases) releases.push(release);
    else this.expiring.set(dueMs, [release]);
    this.earliestMs = Math.min(this.earliestMs, dueMs);
  }
}
