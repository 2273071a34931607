import { SHELVED, StopJournal, type Decider, type Runtime } from '@aegis/ledger';
import {
  authenticSigner,
  describeStop,
  endsLease,
  holdingOf,
  inScope,
  obstacleToPermit,
  ruleOn,
  type Cell,
  type Draft,
  type Ending,
  type EventHandlers,
  type Release,
  type StopAnswer,
  type Table,
} from '@aegis/protocol';
import { OWN_DOING, watchForDooms } from './dooms.ts';
import { summarise, type Lease } from './lease.ts';
import { Leases } from './leases.ts';
import { Relay } from './relay.ts';
import type { SecretStore } from './secret-store.ts';
import { SecretVersions } from './secret-versions.ts';

/** Turns each permit that asks for a credential into one recorded lease, and sees each lease to its end. */
export class Custody implements Decider {
  readonly on: EventHandlers;
  readonly leases: Leases;
  private readonly cell: Cell;
  private readonly renewals: Table<true>;
  private readonly versions: SecretVersions;
  private readonly journal: StopJournal;
  private readonly relay: Relay;
  private readonly restoreId: string | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly secrets: Pick<SecretStore, 'has' | 'remove' | 'resealIfRotated'>,
  ) {
    const { store, shelf, metrics } = runtime.parts;
    const cell = (this.cell = runtime.cell);
    const leases = (this.leases = new Leases(store));

    this.renewals = store.table('renewals');
    this.versions = new SecretVersions(cell, store, secrets);
    this.journal = new StopJournal(runtime);
    this.relay = new Relay(this.journal);
    this.restoreId = (shelf.get(SHELVED.restore) as { id: string } | undefined)?.id;
    metrics.gauge('aegis_live_leases', 'Leases that have not ended.', () => leases.live.size);
    metrics.gauge(
      'aegis_revoking_leases',
      'Leases that must end, and whose end is not yet recorded.',
      () => leases.revoking.size,
    );
    metrics.gauge(
      'aegis_unrecorded_stops',
      'Stops in force here that the ledger lacks.',
      () => this.journal.unrecorded().length,
    );
    cell.observe({
      // The fold ends a release as permitted only under both signatures.
      ended: (release, ending) => this.owe(release, ending),
      received: ({ request, origin }) => {
        if (request.kind !== 'renew' || leases.live.get(request.release)?.agent !== origin.agent)
          return;
        if (authenticSigner(cell, origin)) this.renewals.set(request.release, true);
      },
    });
    this.on = { ...watchForDooms(cell, leases), ...this.relay.on, ...this.ownEvents() };
  }

  get wakeAtMs(): number {
    return Math.min(this.leases.nextExpiryMs, this.relay.wakeAtMs);
  }

  /** Until a restore is on the record, the older ledger shows leases as live that may since have ended. */
  get awaitsRestore(): boolean {
    return this.restoreId !== undefined && !this.journal.isRecorded(this.restoreId);
  }

  /** Whether something about the lease is yet to be recorded. */
  isBusyWith(release: string): boolean {
    return (
      this.leases.owed.has(release) ||
      this.renewals.has(release) ||
      this.leases.revoking.has(release)
    );
  }

  /** Why the credential must be refused: for what the ledger says, or for a stop that it does not yet have. */
  doomOf(release: string, lease: Lease): string | undefined {
    if (lease.doom) return lease.doom;
    const stop = this.journal.unrecorded().find((one) => endsLease(one, release, lease));
    return stop && describeStop(stop);
  }

  async takeStop(envelope: Uint8Array): Promise<StopAnswer> {
    const { stop, journaled } = this.journal.take(
      envelope,
      (release) => this.leases.live.has(release) || this.leases.owed.has(release),
    );
    const leases = summarise(
      this.leases.where((release, lease) => endsLease(stop, release, lease)),
      'revoking',
    );
    return Promise.resolve({
      id: stop.id,
      recorded: this.journal.isRecorded(stop.id),
      journaled,
      leases,
    });
  }

  *decide(nowMs: number): Iterable<Draft> {
    this.versions.removeUnused();
    this.secrets.resealIfRotated();
    yield* this.relay.decide(nowMs);
    // Custody itself checks its tokens, and a stored secret has no backend to ask: so this is confirmation.
    for (const release of this.leases.revoking) {
      const { doom: reason = '', tether } = this.leases.live.get(release) ?? {};
      const isNews = !Object.values(OWN_DOING).includes(reason);
      yield {
        type: 'lease.ended',
        payload: { reason, releases: [release], tether: isNews ? tether : undefined },
      };
    }
    yield* this.renew(nowMs);
    if (nowMs >= this.leases.nextExpiryMs)
      yield { type: 'leases.expired', payload: { through_ms: nowMs } };
    for (const [release, owed] of this.leases.owed.entries()) {
      const reason = this.obstacle(release, owed, nowMs);
      yield reason === undefined
        ? {
            type: 'lease.granted',
            payload: { expires_ms: nowMs + owed.ttlMs, releases: [release] },
          }
        : { type: 'lease.refused', payload: { reason, releases: [release] } };
    }
  }

  private ownEvents(): EventHandlers {
    const { leases } = this;
    return {
      'lease.granted': ({ releases, expires_ms }, { position, timeMs }) => {
        for (const release of releases) leases.grant(release, expires_ms, position[0], timeMs);
      },
      'lease.refused': ({ releases, reason }, { timeMs }) => {
        for (const release of releases) leases.refuse(release, reason, timeMs);
      },
      'lease.renewed': ({ releases, expires_ms }) => {
        for (const release of releases) {
          leases.extend(release, expires_ms);
          this.renewals.delete(release);
        }
      },
      'lease.ended': ({ releases, reason }, { timeMs }) => {
        for (const release of releases) leases.end(release, reason, timeMs);
      },
      'leases.expired': ({ through_ms }) => leases.expire(through_ms),
    };
  }

  private *renew(nowMs: number): Iterable<Draft> {
    for (const release of this.renewals.keys()) {
      const lease = this.leases.live.get(release);
      if (lease?.grant && nowMs < lease.expiresMs && !this.doomOf(release, lease)) {
        const expires_ms = Math.min(nowMs + lease.ttlMs, lease.grant[2] + lease.renewMs);
        if (expires_ms > lease.expiresMs) {
          yield { type: 'lease.renewed', payload: { expires_ms, releases: [release] } };
          continue;
        }
      }
      this.renewals.delete(release);
      this.runtime.recheck();
    }
  }

  private obstacle(release: string, owed: Lease, nowMs: number): string | undefined {
    const { credential, version, ttlMs, expiresMs } = owed;
    if (nowMs >= expiresMs) return 'the permit expired before custody could act on it';
    if (ttlMs === 0) return `no credential is named ${credential}`;
    if (version !== undefined && !this.secrets.has(credential, version)) {
      return `custody does not hold the value of ${credential}; store it again with \`aegis secret put\``;
    }
    return (
      this.doomOf(release, owed) ??
      this.unrecordedFreezeOf(owed) ??
      obstacleToPermit(this.cell, release, owed)
    );
  }

  /** The AEGIS-key signer may not have heard of it, and so may go on permitting. */
  private unrecordedFreezeOf({ agent, resource }: Lease): string | undefined {
    const stop = this.journal
      .unrecorded()
      .find(({ request }) => request.kind === 'freeze' && inScope(request.scope, agent, resource));
    return stop && describeStop(stop);
  }

  private owe(release: Release, { outcome, expiresMs = 0, after, timeMs }: Ending): void {
    const { action, credential, sealing_key: sealingKey } = release.request;
    if (outcome !== 'permitted' || credential === undefined || sealingKey === undefined) return;
    const { agent, key, resource, tether } = holdingOf(release);
    const definition = this.cell.state.configuration.credentials.get(credential);
    const { tiers } = ruleOn(this.cell, release);
    this.leases.owe(release.id, {
      agent,
      key,
      resource,
      tether,
      after,
      permittedMs: timeMs,
      action,
      credential,
      version: definition?.backend === 'secret' ? definition.version : undefined,
      sealingKey,
      ttlMs: definition?.ttl_ms ?? 0,
      renewMs: tiers.length > 0 ? Math.min(...tiers.map(({ renewMs }) => renewMs)) : 0,
      expiresMs,
      grant: undefined,
      doom: undefined,
    });
  }
}
