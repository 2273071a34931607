import {
  authenticSigner,
  describeStop,
  endsLease,
  holdingOf,
  isUndoneBy,
  ruleOn,
  type Cell,
  type Deed,
  type Ending,
  type Holding,
  type Received,
  type Release,
  type Table,
} from '@aegis/protocol';
import type { Replay } from '../replay.ts';

/** A permit's claim to a credential. Until it is granted, `expiresMs` is the permit's. */
export interface Claim extends Holding, Deed {
  credential: string;
  ttlMs: number;
  renewMs: number;
  expiresMs: number;
  grantedMs: number | undefined;
  /** Its holder has asked for more time. */
  renewing: boolean;
  /** What on the ledger has ended it. */
  doom: string | undefined;
}

/** The leases that the ledger allows, worked out apart from custody's own account of them. */
export class LeaseBook {
  readonly claims: Table<Claim>;
  /** Granted and doomed, and not yet recorded as ended. */
  readonly revoking = new Set<string>();
  private readonly cell: Cell;
  private readonly byTether = new Map<string, Set<string>>();
  private readonly byExpirySecond = new Map<number, string[]>();

  constructor({ cell, store, replica }: Replay) {
    this.cell = cell;
    this.claims = store.table('audit-leases');
    for (const [release, claim] of this.claims.entries()) this.index(release, claim);
    const { configuration } = cell.state;
    let { removals } = configuration;
    cell.observe({
      ended: (release, ending) => ending.outcome === 'permitted' && this.permitted(release, ending),
      received: (received) => this.receive(received),
      stopped: (stop) =>
        this.doomWhere(describeStop(stop), (id, claim) => endsLease(stop, id, claim)),
      severed: (tether) => this.doomTether(tether),
      restored: () => this.doomWhere('the ledger was restored', () => true),
      reconfigured: () => {
        if (removals === configuration.removals) return;
        removals = configuration.removals;
        this.doomWhere(
          'its holder, key or credential was removed',
          (_, { agent, key, credential }) =>
            configuration.ownerOf(key)?.name !== agent ||
            !configuration.credentials.has(credential),
        );
      },
    });
    replica.listen({
      'tethers.lapsed': ({ tethers }) => tethers.forEach((tether) => this.doomTether(tether)),
      'lease.granted': ({ releases, expires_ms }, { timeMs }) =>
        releases.forEach((id) => this.extend(id, expires_ms, timeMs)),
      'lease.renewed': ({ releases, expires_ms }, { timeMs }) =>
        releases.forEach((id) => this.extend(id, expires_ms, timeMs)),
      'lease.refused': ({ releases }) => releases.forEach((id) => this.close(id)),
      'lease.ended': ({ releases }) => releases.forEach((id) => this.close(id)),
      'leases.expired': ({ through_ms }) => this.expire(through_ms),
    });
  }

  private permitted(release: Release, { expiresMs = 0, after, timeMs }: Ending): void {
    const { operation, credential } = release.request;
    if (operation?.type === 'rollback')
      this.doomWhere(`it was rolled back to revision ${operation.revision}`, (id, claim) =>
        isUndoneBy(operation, id, claim),
      );
    if (credential === undefined) return;
    const { configuration } = this.cell.state;
    const { tiers } = ruleOn(this.cell, release);
    const { agent, key, resource, tether } = holdingOf(release);
    // In alphabetical order, which spares sorting each when the state is hashed.
    const claim: Claim = {
      after,
      agent,
      credential,
      doom: undefined,
      expiresMs,
      grantedMs: undefined,
      key,
      permittedMs: timeMs,
      renewMs: tiers.length > 0 ? Math.min(...tiers.map(({ renewMs }) => renewMs)) : 0,
      renewing: false,
      resource,
      tether,
      ttlMs: configuration.credentials.get(credential)?.ttl_ms ?? 0,
    };
    this.claims.set(release.id, claim);
    this.index(release.id, claim);
  }

  private receive({ request, origin }: Received): void {
    if (request.kind !== 'renew' && request.kind !== 'give_back') return;
    const claim = this.claims.get(request.release);
    if (claim?.grantedMs === undefined || claim.agent !== origin.agent) return;
    if (!authenticSigner(this.cell, origin)) return;
    if (request.kind === 'renew') claim.renewing = true;
    else this.doom(request.release, 'it was given back');
  }

  private extend(release: string, expiresMs: number, timeMs: number): void {
    const claim = this.claims.get(release);
    if (!claim) return;
    Object.assign(claim, { expiresMs, grantedMs: claim.grantedMs ?? timeMs, renewing: false });
    this.index(release, claim);
  }

  private index(release: string, { tether, grantedMs, expiresMs, doom }: Claim): void {
    if (tether !== undefined)
      this.byTether.set(tether, (this.byTether.get(tether) ?? new Set<string>()).add(release));
    if (grantedMs === undefined) return;
    if (doom) this.revoking.add(release);
    const second = Math.ceil(expiresMs / 1000);
    const due = this.byExpirySecond.get(second);
    if (due) due.push(release);
    else this.byExpirySecond.set(second, [release]);
  }

  private expire(throughMs: number): void {
    for (const [second, releases] of this.byExpirySecond) {
      if (second * 1000 > throughMs) continue;
      this.byExpirySecond.delete(second);
      // One that was renewed is still listed under its earlier time.
      for (const id of releases)
        if ((this.claims.get(id)?.expiresMs ?? 0) <= second * 1000) this.close(id);
    }
  }

  private close(release: string): void {
    const tether = this.claims.get(release)?.tether ?? '';
    this.claims.delete(release);
    this.revoking.delete(release);
    const tethered = this.byTether.get(tether);
    if (tethered?.delete(release) && tethered.size === 0) this.byTether.delete(tether);
  }

  private doomTether(tether: string): void {
    for (const release of this.byTether.get(tether) ?? [])
      this.doom(release, 'its tether was severed');
  }

  private doomWhere(reason: string, matches: (release: string, claim: Claim) => boolean): void {
    for (const [release, claim] of this.claims.entries())
      if (matches(release, claim)) this.doom(release, reason);
  }

  private doom(release: string, reason: string): void {
    const claim = this.claims.get(release);
    if (!claim) return;
    claim.doom ??= reason;
    if (claim.grantedMs !== undefined) this.revoking.add(release);
  }
}
