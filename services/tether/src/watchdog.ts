import { type Decider, type Health, type Runtime } from '@aegis/ledger';
import {
  isoTime,
  page,
  tetherLists,
  type Answers,
  type Draft,
  type EventHandlers,
  type TetherPage,
  type TetherView,
} from '@aegis/protocol';
import { ListeningClock } from './listening-clock.ts';
import { ServiceWatch } from './service-watch.ts';

/** A lease's end is told with this many heartbeats, in case some answers are lost. */
const TIMES_TOLD = 4;

/** Heartbeats come straight over NATS, or over HTTP and through capture. Either can fail alone. */
export type Path = 'direct' | 'relayed';

export interface Probes {
  pingNats(): Promise<unknown>;
  healthOf(service: string): Promise<Health>;
  /** Whether the swarm is meant to run, and so is watched. */
  hasSwarm?: boolean;
}

interface Pulse {
  path: Path;
  /** On that path's listening clock. */
  heardMs: number;
  ttlMs: number;
  count: number;
  status: 'live' | 'lapsing' | 'lapsed';
  /** Ended leases, with how often each is still to be told. */
  news: Map<string, number> | undefined;
}

/** Watches every tether's heartbeats, and records only that one has lapsed. */
export class Watchdog implements Decider {
  readonly on: EventHandlers;
  private readonly pulses = new Map<string, Pulse>();
  private readonly lapsing = new Set<string>();
  private readonly clocks: Record<Path, ListeningClock>;
  private readonly services: ServiceWatch;

  constructor(
    private readonly runtime: Runtime,
    probes: Probes,
  ) {
    const { cell, parts } = runtime;

    this.services = new ServiceWatch(runtime, probes);
    const listen = (path: Path, probe: () => Promise<unknown>): ListeningClock =>
      new ListeningClock(
        parts.clock,
        () => {
          if (runtime.staleness()) return Promise.resolve(false);
          return this.pulses.size > 0 ? probe() : undefined;
        },
        () => this.findLapsed(path),
      );
    this.clocks = {
      direct: listen('direct', () => probes.pingNats()),
      relayed: listen('relayed', () => probes.healthOf('capture')),
    };
    for (const id of cell.controls.tethers.keys()) this.watch(id);
    cell.observe({
      tethered: (id) => this.watch(id),
      severed: (id) => this.forget(id),
      stopped: ({ request }) =>
        request.kind === 'revoke' &&
        request.target.type === 'tether' &&
        this.forget(request.target.id),
      restored: () => {
        for (const id of this.pulses.keys()) this.forget(id);
      },
    });
    const lapses = parts.metrics.counter(
      'aegis_tethers_lapsed_total',
      'Tethers whose heartbeats stopped.',
    );
    parts.metrics.gauge(
      'aegis_live_tethers',
      'Tethers that are not severed.',
      () => this.pulses.size,
    );
    this.on = {
      ...this.services.on,
      'tethers.lapsed': ({ tethers }) => {
        for (const id of tethers) {
          if (this.lapsing.delete(id)) lapses.inc();
          const pulse = this.pulses.get(id);
          if (pulse) pulse.status = 'lapsed';
        }
      },
      'lease.ended': ({ releases, tether = '' }) => {
        const pulse = this.pulses.get(tether);
        if (pulse)
          for (const release of releases) (pulse.news ??= new Map()).set(release, TIMES_TOLD);
      },
    };
  }

  start(): void {
    for (const part of [this.clocks.direct, this.clocks.relayed, this.services]) part.start();
  }

  stop(): void {
    for (const part of [this.clocks.direct, this.clocks.relayed, this.services]) part.stop();
  }

  /** Takes a heartbeat whose signature has been checked. */
  hear(id: string, key: string, count: number, path: Path): Answers['heartbeat'] {
    const pulse = this.pulses.get(id);
    if (pulse?.status !== 'live' || this.runtime.cell.controls.tethers.get(id)?.key !== key)
      return { status: 'severed' };
    if (count > pulse.count)
      Object.assign(pulse, { count, path, heardMs: this.clocks[path].nowMs });
    const ended = [...(pulse.news?.keys() ?? [])];
    for (const [release, left] of pulse.news ?? []) {
      if (left > 1) pulse.news?.set(release, left - 1);
      else pulse.news?.delete(release);
    }
    return { status: 'live', ended };
  }

  list({ offset, agent }: { offset?: number | undefined; agent?: string }): TetherPage {
    const { items, next } = page(
      this.runtime.cell.controls.tethers.entries(),
      offset,
      ([id, tether]): TetherView | undefined => {
        const pulse = this.pulses.get(id);
        if (pulse?.status !== 'live' || (agent ?? tether.agent) !== tether.agent) return undefined;
        const silent_ms = Math.max(0, Math.round(this.clocks[pulse.path].nowMs - pulse.heardMs));
        return {
          id,
          agent: tether.agent,
          instance: tether.instance,
          ttl_ms: tether.ttlMs,
          opened_at: isoTime(tether.openedMs),
          silent_ms,
        };
      },
    );
    return { tethers: items, next };
  }

  *decide(): Iterable<Draft> {
    for (const tethers of tetherLists([...this.lapsing]))
      yield { type: 'tethers.lapsed', payload: { tethers } };
    yield* this.services.decide();
  }

  private watch(id: string): void {
    const ttlMs = this.runtime.cell.controls.tethers.get(id)?.ttlMs ?? 0;
    // Until a heartbeat shows its path, it is given the one with more that can fail.
    this.pulses.set(id, {
      path: 'relayed',
      heardMs: this.clocks.relayed.nowMs,
      ttlMs,
      count: -1,
      status: 'live',
      news: undefined,
    });
  }

  private forget(id: string): void {
    this.pulses.delete(id);
    this.lapsing.delete(id);
  }

  private findLapsed(path: Path): void {
    const { confirmedMs } = this.clocks[path];
    for (const [id, pulse] of this.pulses) {
      if (
        pulse.path !== path ||
        pulse.status !== 'live' ||
        confirmedMs < pulse.heardMs + pulse.ttlMs
      )
        continue;
      // No heartbeat is acknowledged from here on, so no holder believes in a tether that is about to go.
      pulse.status = 'lapsing';
      this.lapsing.add(id);
    }
    if (this.lapsing.size > 0) this.runtime.wake();
  }
}
