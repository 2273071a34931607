import type { Block } from '@aegis/evidence';
import { Waiters, type Decider, type Runtime } from '@aegis/ledger';
import {
  Cases,
  unavailable,
  type Draft,
  type EventHandlers,
  type LedgerMessage,
  type Release,
} from '@aegis/protocol';
import { BlockCache } from './block-cache.ts';
import type { Visit } from './call.ts';
import { Dockets } from './dockets.ts';
import { Pacer } from './pacer.ts';
import { RecentEnvelopes } from './recent-envelopes.ts';
import { Recorder } from './recorder.ts';
import { Workload } from './workload.ts';

const REVISIONS = 'revisions';

/** Capture's side of the ledger: what it writes, and what its callers wait to read. */
export class Capture implements Decider {
  readonly recorder: Recorder;
  readonly workload: Workload;
  readonly blocks: BlockCache;
  readonly recent: RecentEnvelopes;
  readonly cases: Cases;
  readonly dockets: Dockets;
  readonly on: EventHandlers;
  /** By the id of a release, a case or a tether, or by `docketKey`. */
  private readonly waiters: Waiters<string>;
  private readonly pacer: Pacer;
  private longWaitsEnded = false;
  wakeAtMs = Infinity;

  /** @param hasSwarm Whether this cell runs the swarm. */
  constructor(
    private readonly runtime: Runtime,
    readonly hasSwarm = false,
  ) {
    const { cell, parts } = runtime;
    this.recorder = new Recorder(runtime);
    this.workload = new Workload(cell, hasSwarm);
    this.pacer = new Pacer(cell);
    this.recent = new RecentEnvelopes(parts.store);
    this.waiters = new Waiters(parts.clock);
    this.cases = new Cases(cell, parts.store, { changed: ({ id }) => this.waiters.notify(id) });
    this.dockets = new Dockets(cell, (lens) => this.waiters.notify(docketKey(lens)));
    this.on = { ...this.cases.on, ...this.own };
    this.blocks = new BlockCache((sequence) =>
      runtime.readBlock(sequence).catch(() => {
        throw unavailable('the ledger cannot be read');
      }),
    );
    const outcomes = parts.metrics.counter('aegis_releases_total', 'Releases that have ended.', [
      'outcome',
    ]);
    const noteParked = (release: Release): void => {
      if (!this.workload.parked.has(release)) return;
      this.pacer.passed(release.position[0]);
      this.waiters.notify(release.id);
    };
    cell.observe({
      opened: noteParked,
      touched: noteParked,
      severed: (id) => this.waiters.notify(id),
      ended: ({ id }, { outcome, revision }) => {
        if (revision !== undefined) this.waiters.notify(REVISIONS);
        outcomes.inc({ outcome });
        this.waiters.notify(id);
      },
      received: ({ request, origin, item }) => {
        // A release is known by its id. Tracking every envelope would cost a row for each.
        if (request.kind !== 'release') this.recent.add(origin, [item], origin.recordedMs);
      },
    });
  }

  private readonly own: EventHandlers = {
    'records.received': (payload, { timeMs }) => {
      const items = payload.requests.flatMap((request, item) =>
        typeof request === 'string' ? [item] : [],
      );
      this.recent.add(payload, items, timeMs);
    },
    'permit.redeemed': ({ release }) => this.waiters.notify(release),
    'redemption.refused': ({ release }) => this.waiters.notify(release),
  };

  afterMessage({ writer, sequence }: LedgerMessage, block: Block | undefined): void {
    if (writer === 'capture') this.recorder.settle();
    // Permits are built from these.
    else if (block && writer.startsWith('signer-')) this.blocks.add(sequence, block);
  }

  decide(nowMs: number): Iterable<Draft> {
    const holdsUntilMs = this.pacer.holdsUntilMs(
      this.recorder.queuedRequests,
      this.workload.inProgress,
    );
    const holds = nowMs < holdsUntilMs;
    this.wakeAtMs = holds ? holdsUntilMs : Infinity;
    return holds ? [] : this.recorder.decide(nowMs);
  }

  /** Whether the release has ended or, unless people are waited for, needs only them. */
  isSettled(id: string, waitForPeople = false): boolean {
    const release = this.runtime.cell.open.get(id);
    return !release || (!waitForPeople && this.workload.parked.get(release) === 'people');
  }

  /** Waits, for what is left of the visit's time, for something about a release to become true. */
  hold(id: string, { untilMs }: Visit, condition: () => boolean): Promise<void> | undefined {
    return this.waiters.until(id, condition, untilMs - this.runtime.parts.clock.elapsedMs());
  }

  waitLong(id: string, waitMs: number, waitForPeople: boolean): Promise<void> | undefined {
    return this.poll(id, () => this.isSettled(id, waitForPeople), waitMs);
  }

  waitForRevision(after: number, waitMs: number): Promise<void> | undefined {
    return this.poll(REVISIONS, () => this.runtime.cell.state.versions.revision > after, waitMs);
  }

  /** A long wait, which a stop cuts short. */
  poll(key: string, condition: () => boolean, waitMs: number): Promise<void> | undefined {
    return this.waiters.until(key, () => this.longWaitsEnded || condition(), waitMs);
  }

  /** Custody has answered for a release that was recorded at this place. */
  leased(sequence: number): void {
    if (this.pacer.passed(sequence)) this.runtime.wake();
  }

  endLongWaits(): void {
    this.longWaitsEnded = true;
    this.waiters.notifyAll();
  }
}

export function docketKey(lens: string): string {
  return `docket ${lens}`;
}
