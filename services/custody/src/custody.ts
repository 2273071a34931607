import { Waiters, type Clock, type Decider } from '@aegis/ledger';
import {
  idInRef,
  type Cell,
  type Draft,
  type Ending,
  type EventHandlers,
  type Release,
  type Store,
  type Table,
} from '@aegis/protocol';
import { Leases, type Lease } from './leases.ts';
import type { SecretStore } from './secret-store.ts';
import { SecretVersions } from './secret-versions.ts';

/** How long a requester can still learn why it got no credential. */
const REFUSAL_KEPT_MS = 600_000;

/** A permit that awaits its lease. `expiresMs` is still the permit's. */
interface Owed extends Lease {
  ref: string;
  ttlMs: number | undefined;
}

/** Turns each permit that asks for a credential into one recorded lease. */
export class Custody implements Decider {
  readonly leases: Leases;
  /** Told after every message, so that a caller can wait for custody to have read or granted something. */
  readonly progress: Waiters<'read'>;
  private readonly owed: Table<Owed>;
  private readonly versions: SecretVersions;

  constructor(
    private readonly cell: Cell,
    store: Store,
    private readonly secrets: Pick<SecretStore, 'has' | 'remove'>,
    clock: Clock,
  ) {
    this.leases = new Leases(store);
    this.progress = new Waiters(clock);
    this.owed = store.table('owed');
    this.versions = new SecretVersions(cell, store, secrets);
    // The fold ends a release as permitted only under both signatures.
    cell.observe({ ended: (release, ending) => this.owe(release, ending) });
  }

  get wakeAtMs(): number {
    return this.leases.nextExpiryMs;
  }

  readonly on: EventHandlers = {
    'lease.granted': ({ releases, expires_ms }) => {
      for (const ref of releases) this.settle(idInRef(ref), expires_ms);
    },
    'lease.refused': ({ releases, reason }, { timeMs }) => {
      for (const ref of releases) this.settle(idInRef(ref), timeMs + REFUSAL_KEPT_MS, reason);
    },
    'leases.expired': ({ through_ms }) => this.leases.expire(through_ms),
  };

  owes(release: string): boolean {
    return this.owed.has(release);
  }

  afterMessage(): void {
    this.progress.notify('read');
  }

  *decide(nowMs: number): Iterable<Draft> {
    this.versions.removeUnused();
    if (nowMs >= this.leases.nextExpiryMs)
      yield { type: 'leases.expired', payload: { through_ms: nowMs } };
    for (const owed of this.owed.values()) {
      const releases = [owed.ref];
      const reason = this.obstacle(owed, nowMs);
      yield reason === undefined
        ? { type: 'lease.granted', payload: { expires_ms: nowMs + (owed.ttlMs ?? 0), releases } }
        : { type: 'lease.refused', payload: { reason, releases } };
    }
  }

  private obstacle(
    { credential, version, ttlMs, expiresMs }: Owed,
    nowMs: number,
  ): string | undefined {
    if (nowMs >= expiresMs) return 'the permit expired before custody could act on it';
    if (ttlMs === undefined) return `no credential is named ${credential}`;
    if (version !== undefined && !this.secrets.has(credential, version)) {
      return `custody does not hold the value of ${credential}; store it again with \`aegis secret put\``;
    }
    return undefined;
  }

  private owe({ id, ref, request, origin }: Release, { outcome, expiresMs = 0 }: Ending): void {
    const { action, resource, credential, sealing_key: sealingKey } = request;
    if (outcome !== 'permitted' || credential === undefined || sealingKey === undefined) return;
    const definition = this.cell.state.configuration.credentials.get(credential);
    const version = definition?.backend === 'secret' ? definition.version : undefined;
    const ttlMs = definition?.ttl_ms;
    this.owed.set(id, {
      agent: origin.agent,
      action,
      resource,
      credential,
      version,
      sealingKey,
      expiresMs,
      ref,
      ttlMs,
    });
  }

  private settle(release: string, expiresMs: number, refusal?: string): void {
    const owed = this.owed.get(release);
    if (!owed) return;
    this.owed.delete(release);
    const { agent, action, resource, credential, version, sealingKey } = owed;
    this.leases.add(release, {
      agent,
      action,
      resource,
      credential,
      version,
      sealingKey,
      expiresMs,
      refusal,
    });
  }
}
