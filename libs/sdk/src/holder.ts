import { setTimeout as sleep } from 'node:timers/promises';
import { randomHex } from '@aegis/evidence';
import type { LeaseAnswer, Report } from '@aegis/protocol';
import { NotPermittedError, ReplayedError } from './errors.ts';
import { keepLease } from './keep-lease.ts';
import { Outbox } from './outbox.ts';
import type { ReleaseOptions, Releaser } from './releaser.ts';
import type { PermittedRelease } from './results.ts';
import type { SigningIdentity } from './signer.ts';
import { DEFAULT_TETHER_MS, Tether, type TetherOptions } from './tether.ts';
import type { Transport } from './transport.ts';

/** A holder that is cut off does not linger to tidy up: the cell ends its leases anyway. */
const PARTING_MS = 3000;

export interface LeaseOptions extends Omit<ReleaseOptions, 'tether' | 'operation'> {
  credential: string;
  /** By default the client opens one tether, and keeps it for all its leases. */
  tether?: Tether | TetherOptions | undefined;
}

export interface HeldLease {
  release: PermittedRelease;
  credential: string;
  /** Aborts, with a `LeaseLostError`, before the cell would cut the holder off, and soon after it has. */
  signal: AbortSignal;
  /** What to report in place of `done` when the work returns, or `failed` when it throws. */
  reportAs: (status: Report['status'], detail?: string) => void;
}

/** A client's tethers, and the work that it runs under them. */
export class Holder {
  private readonly outboxes: { requests: Outbox; heartbeats: Outbox };
  private readonly tethers = new Set<Tether>();
  private readonly shared = new Map<string, Promise<Tether>>();
  /** Releases that this client asked for and has not run, so that asking again is no replay. */
  private readonly unstarted = new Set<string>();

  constructor(
    private readonly identity: SigningIdentity,
    requests: Outbox,
    transport: Transport,
    private readonly releaser: Releaser,
  ) {
    // A heartbeat is never sent again: the next one is fresher.
    this.outboxes = {
      requests,
      heartbeats: new Outbox({ ...identity, timeoutMs: 0 }, transport, 'heartbeat'),
    };
  }

  async openTether(options: TetherOptions): Promise<Tether> {
    const tether = await Tether.open(this.outboxes, options, this.identity.timeoutMs);
    this.tethers.add(tether);
    void tether.severed.then(() => this.tethers.delete(tether));
    return tether;
  }

  renew(release: string): Promise<LeaseAnswer> {
    return this.outboxes.requests.tell({ kind: 'renew', release, nonce: randomHex(8) });
  }

  giveBack(release: string): Promise<LeaseAnswer> {
    return this.outboxes.requests.tell({ kind: 'give_back', release });
  }

  async withLease<T>(
    options: LeaseOptions,
    work: (lease: HeldLease) => T | Promise<T>,
  ): Promise<T> {
    const tether =
      options.tether instanceof Tether
        ? options.tether
        : await this.sharedTether(options.tether ?? {});
    const { release, credential, lease } = await this.obtain(options, tether);
    const { id } = release;
    const controller = new AbortController();
    const abort = (reason: Error): void => controller.abort(reason);
    const stops = [tether.watch(id, abort), keepLease(lease, () => this.renew(id), abort)];
    let report: Omit<Report, 'at'> | undefined;
    const reportAs: HeldLease['reportAs'] = (status, detail) => void (report = { status, detail });
    let status: Report['status'] = 'failed';
    try {
      controller.signal.throwIfAborted();
      const result = await work({ release, credential, signal: controller.signal, reportAs });
      status = 'done';
      return result;
    } finally {
      for (const stop of stops) stop();
      // An error's text stays out of the report, since it could hold the credential.
      await part([
        this.outboxes.requests.tell({ kind: 'report', release: id, ...(report ?? { status }) }),
        this.giveBack(id),
      ]);
    }
  }

  async close(): Promise<void> {
    await part([...this.tethers].map((tether) => tether.close()));
  }

  private async obtain(
    options: LeaseOptions,
    tether: Tether,
  ): Promise<{ release: PermittedRelease; credential: string; lease: LeaseAnswer }> {
    const result = await this.releaser.ask({ ...options, tether: tether.id });
    const { id, outcome, credential, lease, replayed } = result;
    const isOurs = !replayed || this.unstarted.delete(id);
    if (outcome === 'permitted' && !isOurs) throw new ReplayedError(result);
    if (outcome !== 'permitted' || credential === undefined || !lease) {
      const mayYetRun = outcome === 'pending' || lease?.status === 'pending';
      if (isOurs && mayYetRun && options.idempotencyKey !== undefined) this.unstarted.add(id);
      throw new NotPermittedError(result);
    }
    return { release: result as PermittedRelease, credential, lease };
  }

  private async sharedTether(options: TetherOptions): Promise<Tether> {
    const key = JSON.stringify([options.ttlMs ?? DEFAULT_TETHER_MS, options.instance]);
    const known = this.shared.get(key);
    const tether = await known?.catch(() => undefined);
    if (tether && !tether.isSevered) return tether;
    // Of the calls that found it gone, the first opens the next.
    if (this.shared.get(key) === known) this.shared.set(key, this.openTether(options));
    return this.shared.get(key) as Promise<Tether>;
  }
}

async function part(farewells: Promise<unknown>[]): Promise<void> {
  const timeout = new AbortController();
  await Promise.race([
    Promise.allSettled(farewells),
    sleep(PARTING_MS, undefined, { signal: timeout.signal }),
  ]);
  timeout.abort();
}
