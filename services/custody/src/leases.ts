import { isoTime, Series, Slot, type LeaseView, type Store, type Table } from '@aegis/protocol';
import { viewOf, type Lease } from './lease.ts';

const FAREWELL_KEPT_MS = 600_000;

/** Every lease, from its permit to its end. */
export class Leases {
  /** Permits that await their lease. */
  readonly owed: Table<Lease>;
  /** In the order granted. */
  readonly live: Table<Lease>;
  /** Live leases that are doomed, and whose end is yet to be recorded. */
  readonly revoking = new Set<string>();
  /** Why a lease was refused or cut short, for as long as its holder may ask. */
  private readonly farewells: Table<{
    status: 'refused' | 'ended';
    reason: string;
    expiresMs: number;
  }>;
  private readonly past: Series<LeaseView>;
  private readonly counts: Slot<{ granted: number }>;
  private readonly byTether = new Map<string, Set<string>>();
  private readonly expiring = new Map<number, string[]>();
  private earliestMs = Infinity;

  constructor(store: Store) {
    this.owed = store.table('owed');
    this.live = store.table('leases');
    this.farewells = store.table('lease-farewells');
    this.past = new Series(store, 'ended-leases');
    this.counts = new Slot(store, 'lease-counts', { granted: 0 });
    for (const [release, lease] of this.held()) this.index(release, lease);
    for (const [release, { expiresMs, doom }] of this.live.entries()) {
      this.schedule(release, expiresMs);
      if (doom) this.revoking.add(release);
    }
    for (const [release, { expiresMs }] of this.farewells.entries())
      this.schedule(release, expiresMs);
  }

  get nextExpiryMs(): number {
    return this.earliestMs;
  }

  farewell(release: string): { status: 'refused' | 'ended'; reason: string } | undefined {
    return this.farewells.get(release);
  }

  /** Owed and live. */
  *held(): Generator<[string, Lease]> {
    yield* this.owed.entries();
    yield* this.live.entries();
  }

  *where(matches: (release: string, lease: Lease) => boolean): Generator<[string, Lease]> {
    for (const entry of this.live.entries()) if (matches(...entry)) yield entry;
  }

  onTether(tether: string): string[] {
    return [...(this.byTether.get(tether) ?? [])];
  }

  /** In the order in which they ended, each with the ordinal to continue after. */
  *ended(after: number): Generator<[ordinal: number, LeaseView]> {
    for (let ordinal = after + 1; ordinal <= this.past.length; ordinal++) {
      yield [ordinal, this.past.at(ordinal - 1) as LeaseView];
    }
  }

  owe(release: string, lease: Lease): void {
    this.owed.set(release, lease);
    this.index(release, lease);
  }

  grant(release: string, expiresMs: number, sequence: number, timeMs: number): void {
    const lease = this.owed.get(release);
    if (!lease) return;
    this.owed.delete(release);
    lease.grant = [++this.counts.value.granted, sequence, timeMs];
    this.counts.save();
    this.live.set(release, lease);
    this.extend(release, expiresMs);
    if (lease.doom) this.revoking.add(release);
  }

  refuse(release: string, reason: string, timeMs: number): void {
    const lease = this.owed.get(release);
    if (!lease) return;
    this.owed.delete(release);
    this.unindex(release, lease);
    this.bidFarewell(release, 'refused', reason, timeMs);
  }

  extend(release: string, expiresMs: number): void {
    const lease = this.live.get(release);
    if (!lease) return;
    lease.expiresMs = expiresMs;
    this.live.set(release, lease);
    this.schedule(release, expiresMs);
  }

  doom(release: string, reason: string): void {
    const table = this.owed.has(release) ? this.owed : this.live;
    const lease = table.get(release);
    if (!lease || lease.doom) return;
    lease.doom = reason;
    table.set(release, lease);
    if (lease.grant) this.revoking.add(release);
  }

  end(release: string, reason: string, timeMs: number): void {
    const lease = this.live.get(release);
    if (!lease) return;
    this.retire(release, lease, reason, timeMs);
    this.bidFarewell(release, 'ended', reason, timeMs);
  }

  expire(throughMs: number): void {
    this.earliestMs = Infinity;
    for (const [dueMs, releases] of this.expiring) {
      if (dueMs > throughMs) {
        this.earliestMs = Math.min(this.earliestMs, dueMs);
        continue;
      }
      this.expiring.delete(dueMs);
      // One that was renewed or has ended is still listed under its earlier time.
      for (const release of releases) {
        const lease = this.live.get(release);
        if (lease && lease.expiresMs <= dueMs)
          this.retire(release, lease, lease.doom ?? 'it expired', lease.expiresMs);
        else if ((this.farewells.get(release)?.expiresMs ?? Infinity) <= dueMs)
          this.farewells.delete(release);
      }
    }
  }

  private retire(release: string, lease: Lease, reason: string, timeMs: number): void {
    this.live.delete(release);
    this.revoking.delete(release);
    this.unindex(release, lease);
    const view = viewOf(release, lease, 'ended', reason);
    view.ended_at = isoTime(timeMs);
    this.past.push(view);
  }

  private bidFarewell(
    release: string,
    status: 'refused' | 'ended',
    reason: string,
    timeMs: number,
  ): void {
    const expiresMs = timeMs + FAREWELL_KEPT_MS;
    this.farewells.set(release, { status, reason, expiresMs });
    this.schedule(release, expiresMs);
  }

  private index(release: string, { tether }: Lease): void {
    if (tether !== undefined)
      this.byTether.set(tether, (this.byTether.get(tether) ?? new Set<string>()).add(release));
  }

  private unindex(release: string, { tether = '' }: Lease): void {
    const releases = this.byTether.get(tether);
    if (releases?.delete(release) && releases.size === 0) this.byTether.delete(tether);
  }

  private schedule(release: string, expiresMs: number): void {
    const dueMs = Math.ceil(expiresMs / 1000) * 1000;
    const releases = this.expiring.get(dueMs);
    if (releases) releases.push(release);
    else this.expiring.set(dueMs, [release]);
    this.earliestMs = Math.min(this.earliestMs, dueMs);
  }
}
