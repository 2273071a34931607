import {
  awaitsSwarm,
  BOUNDS,
  LENSES,
  obstacleTo,
  Refusal,
  ruleOn,
  tally,
  type Cell,
  type Release,
  type ReleaseAnswer,
} from '@aegis/protocol';

const RECOUNT_AFTER = 100;

type Awaited = NonNullable<ReleaseAnswer['waiting_for']>;

interface Load {
  open: number;
  bytes: number;
  parked: number;
}

/** Counts the open releases, so that the door admits no more than the cell keeps up with. */
export class Workload {
  /** Releases that wait only for people, the swarm or users' lenses, and so cost the gate nothing meanwhile. */
  readonly parked = new Map<Release, Awaited>();
  private tetherCounts: { total: number; byAgent: Map<string, number> } | undefined;
  private readonly loads = new Map<string, Load>();

  constructor(
    private readonly cell: Cell,
    private readonly hasSwarm = false,
  ) {
    for (const release of cell.open.values()) {
      this.count(release, 1);
      this.review(release);
    }
    cell.observe({
      opened: (release) => {
        this.count(release, 1);
        this.review(release);
      },
      touched: (release) => this.review(release),
      ended: (release) => {
        this.park(release, undefined);
        this.count(release, -1);
        // The end of a freeze or a hold touches no release, and may spare one that was about to be denied.
        const type = release.request.operation?.type;
        if (type === 'unfreeze' || type === 'lift')
          for (const open of cell.open.values()) if (!this.parked.has(open)) this.review(open);
      },
    });
  }

  get inProgress(): number {
    return this.cell.open.size - this.parked.size;
  }

  /** @param queued Requests that are admitted but not yet on the ledger. */
  admit(agent: string, queued: number): void {
    const { open = 0, bytes = 0, parked = 0 } = this.loads.get(agent) ?? {};
    if (open >= BOUNDS.openPerAgent || bytes >= BOUNDS.openBytesPerAgent) {
      throw overloaded(
        `${agent} has too many open releases (${open}, of ${bytes} bytes); wait for or cancel some`,
        5000,
      );
    }
    if (open - parked >= BOUNDS.inFlightPerAgent) {
      throw overloaded(
        `${agent} has ${open - parked} releases waiting for the cell's services`,
        250,
      );
    }
    const inFlight = this.inProgress + queued;
    if (inFlight >= BOUNDS.inFlight)
      throw overloaded(`${inFlight} requests are waiting for the cell's services`, 250);
  }

  /** Counted only once the cell holds enough tethers for one agent to be over its limit, and then now and again. */
  tethersOf(agent: string): number {
    const { tethers } = this.cell.controls;
    if (tethers.size < BOUNDS.tethersPerAgent) return 0;
    if (!this.tetherCounts || Math.abs(tethers.size - this.tetherCounts.total) > RECOUNT_AFTER) {
      const byAgent = new Map<string, number>();
      for (const { agent: holder } of tethers.values())
        byAgent.set(holder, (byAgent.get(holder) ?? 0) + 1);
      this.tetherCounts = { total: tethers.size, byAgent };
    }
    return this.tetherCounts.byAgent.get(agent) ?? 0;
  }

  private review(release: Release): void {
    const mayWaitLong = ruleOn(this.cell, release).tiers.some(
      ({ people, swarm, ownLenses, escalate }) =>
        people > 0 || swarm || ownLenses.length > 0 || escalate,
    );
    this.park(release, mayWaitLong ? this.awaitedBy(release) : undefined);
  }

  private awaitedBy(release: Release): Awaited | undefined {
    const count = tally(this.cell, release);
    if (count.result !== 'waiting' || LENSES.some((lens) => count.silent.includes(lens)))
      return undefined;
    // The signer is about to deny it, unless it was open before a freeze.
    const obstacle = obstacleTo(this.cell, release);
    if (obstacle && (obstacle.frozenAt ?? 0) <= release.position[0]) return undefined;
    if (count.silent.length > 0) return 'services';
    return this.hasSwarm && awaitsSwarm(this.cell, release, count) ? 'swarm' : 'people';
  }

  private park(release: Release, awaited: Awaited | undefined): void {
    const change = Number(awaited !== undefined) - Number(this.parked.has(release));
    if (awaited) this.parked.set(release, awaited);
    else if (change !== 0) this.parked.delete(release);
    if (change !== 0) this.loadOf(release).parked += change;
  }

  private count(release: Release, sign: 1 | -1): void {
    const load = this.loadOf(release);
    load.open += sign;
    load.bytes += sign * release.text.length;
    if (load.open === 0) this.loads.delete(release.origin.agent);
  }

  private loadOf({ origin }: Release): Load {
    let load = this.loads.get(origin.agent);
    if (!load) this.loads.set(origin.agent, (load = { open: 0, bytes: 0, parked: 0 }));
    return load;
  }
}

function overloaded(why: string, retry_after_ms: number): Refusal {
  return new Refusal('overloaded', `overloaded: ${why}`, { retry_after_ms });
}
