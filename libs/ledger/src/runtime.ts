import { sha256, type Block, type SigningKey, type Trust } from '@aegis/evidence';
import {
  LedgerDamage,
  Replica,
  SERVICES,
  Slot,
  STATE_WRITERS,
  type Cell,
  type LedgerMessage,
} from '@aegis/protocol';
import type { Logger } from 'pino';
import { Appender } from './appender.ts';
import type { Clock } from './clock.ts';
import type { Decider } from './decider.ts';
import type { SnapshotStore } from './disk-store.ts';
import type { Ledger } from './ledger.ts';
import type { Metrics } from './telemetry.ts';

const SNAPSHOT_INTERVAL_MS = 2000;
/** A service decides, and is ready, only while it has seen the ledger's head this recently. */
const HEAD_FRESH_MS = 5000;
const APPEND_STUCK_MS = 5000;
/** Wall time can jump, so a distant wake time is looked at again this often. */
const LONGEST_SLEEP_MS = 5000;

export interface ServiceDefinition {
  name: string;
  /** Writers to read besides this one and those that the fold needs; `all` takes strays too. */
  follows: readonly string[] | 'all';
  /** Whether it keeps the on-disk index of past releases and revisions. */
  indexed: boolean;
}

export interface RuntimeParts {
  trust: Trust;
  key: SigningKey;
  ledger: Ledger;
  store: SnapshotStore;
  clock: Clock;
  log: Logger;
  metrics: Metrics;
  /** The runtime has stopped, and its state must not be used again. */
  onFailure(error: unknown): void;
}

export interface Health {
  ready: boolean;
  reason?: string | undefined;
  revision: number;
}

/** Follows the ledger, verifies and folds it, appends what the decider decides, and snapshots. */
export class Runtime {
  private readonly replica: Replica;
  private readonly appender: Appender;
  private readonly follows: ServiceDefinition['follows'];
  private readonly cursor: Slot<{ sequence: number; ownSequence: number; hash: string }>;
  private readonly stopping = new AbortController();
  private decider: Decider | undefined;
  /** Hashed only when the cursor is saved or checked. */
  private lastBytes: Uint8Array | undefined;
  private headSeenMs = -Infinity;
  private latestMs = 0;
  private interruption: string | undefined;
  private stepScheduled = false;
  private cancelWake: (() => void) | undefined;
  private cancelSnapshot: (() => void) | undefined;
  private snapshotting: Promise<void> = Promise.resolve();

  constructor(
    readonly service: ServiceDefinition,
    readonly parts: RuntimeParts,
  ) {
    const { trust, store, log, metrics } = parts;
    this.follows =
      service.follows === 'all'
        ? 'all'
        : [...new Set([...STATE_WRITERS, service.name, ...service.follows])];
    this.replica = new Replica(trust, store, {
      follows: this.follows === 'all' ? SERVICES : this.follows,
      indexed: service.indexed,
      onSkipped: (sequence, why) => {
        metrics.skipped.inc();
        log.warn({ sequence }, `skipped: ${why}`);
      },
    });
    this.cursor = new Slot(store, 'cursor', { sequence: 0, ownSequence: 0, hash: '' });
    this.appender = new Appender({ ...parts, writer: service.name, chains: this.replica.chains });
    metrics.gauge('aegis_ready', 'Whether the service is ready.', () =>
      Number(this.health().ready),
    );
    metrics.gauge('aegis_read_sequence', 'The last stream sequence read.', () => this.sequence);
    metrics.gauge('aegis_open_releases', 'Releases without an outcome.', () => this.cell.open.size);
  }

  get cell(): Cell {
    return this.replica.cell;
  }

  get sequence(): number {
    return this.cursor.value.sequence;
  }

  /** Never earlier than before, nor than this service's last block, so that a clock set back revives nothing. */
  nowMs(): number {
    const lastBlockMs = this.replica.chains.timeMs(this.service.name);
    return (this.latestMs = Math.max(this.latestMs, this.parts.clock.nowMs(), lastBlockMs));
  }

  start(decider: Decider): void {
    this.decider = decider;
    this.replica.listen(decider.on ?? {});
    const sink = {
      resume: () => this.resume(),
      message: (message: LedgerMessage) => this.guard(() => this.read(message)),
      caughtUp: () => this.guard(() => this.caughtUp()),
      interrupted: (error: unknown) => this.interrupted(error),
    };
    void this.parts.ledger.follow(this.follows, sink, this.stopping.signal);
  }

  /** Asks the decider again, after an input that did not come from the ledger. */
  wake(): void {
    if (this.stepScheduled) return;
    this.stepScheduled = true;
    this.parts.clock.after(0, () => {
      this.stepScheduled = false;
      this.guard(() => this.step());
    });
  }

  /** Why this service's view must not be acted on, if there is a reason. */
  staleness(): string | undefined {
    if (this.stopping.signal.aborted) return 'it is stopping';
    if (this.parts.clock.elapsedMs() - this.headSeenMs < HEAD_FRESH_MS) return undefined;
    return this.interruption ?? `it is catching up with the ledger, at message ${this.sequence}`;
  }

  health(): Health {
    const append = this.appender.inFlight;
    const stuck = append && this.parts.clock.elapsedMs() - append.startedMs > APPEND_STUCK_MS;
    const reason =
      this.staleness() ??
      (stuck ? `it cannot write to the ledger: ${append.problem ?? 'no answer'}` : undefined);
    return { ready: reason === undefined, reason, revision: this.cell.state.versions.revision };
  }

  /** A block that this reader has folded before. */
  async readBlock(sequence: number): Promise<Block> {
    const message = await this.parts.ledger.read(sequence);
    const block = message ? this.replica.verify(message) : 'it is missing';
    if (typeof block !== 'string') return block;
    const damage = new LedgerDamage(`the ledger is damaged at message ${sequence}: ${block}`);
    this.fail(damage);
    throw damage;
  }

  async stop(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    this.halt();
    await this.snapshot();
    await this.parts.store.close();
  }

  /** A store put back from an older copy reuses sequences, so the last message read must still be there. */
  private async resume(): Promise<number> {
    const sequence = this.sequence;
    const message = await this.parts.ledger.read(Math.max(sequence, 1));
    if (!message || (sequence > 0 && sha256(message.bytes) !== this.lastHash())) {
      throw new LedgerDamage(
        `the ledger was cut or recreated: message ${Math.max(sequence, 1)} is ${message ? 'not the one that was read before' : 'missing'}`,
      );
    }
    return sequence;
  }

  private read(message: LedgerMessage): void {
    const { metrics, clock } = this.parts;
    const isOwn = message.writer === this.service.name;
    const own = isOwn ? this.appender.settle(message) : undefined;
    const block = this.replica.read(message, own?.block);
    this.cursor.value.sequence = message.sequence;
    if (isOwn) this.cursor.value.ownSequence = message.sequence;
    this.lastBytes = message.bytes;
    this.decider?.afterMessage?.(message, block);

    metrics.eventsRead.inc(block?.events.length ?? 0);
    if (own) {
      metrics.eventsWritten.inc(own.block.events.length);
      metrics.appendSeconds.observe((clock.elapsedMs() - own.startedMs) / 1000);
    }
    this.cancelSnapshot ??= clock.after(SNAPSHOT_INTERVAL_MS, () => {
      this.snapshot().then(
        () => (this.cancelSnapshot = undefined),
        (error: unknown) => this.fail(error),
      );
    });
    this.wake();
  }

  private caughtUp(): void {
    const wasStale = this.staleness() !== undefined;
    this.headSeenMs = this.parts.clock.elapsedMs();
    this.interruption = undefined;
    if (!wasStale) return;
    if (this.cell.writerKey(this.service.name) !== this.parts.key.publicKey) {
      throw new LedgerDamage(`the ledger does not name this key as that of ${this.service.name}`);
    }
    this.parts.log.info({ sequence: this.sequence }, 'following the ledger');
    this.wake();
  }

  private interrupted(error: unknown): void {
    if (this.stopping.signal.aborted) return;
    if (error instanceof LedgerDamage) return this.fail(error);
    const interruption = `it cannot read the ledger: ${(error as Error).message}`;
    if (this.interruption === undefined) this.parts.log.warn(interruption);
    this.interruption = interruption;
    this.headSeenMs = -Infinity;
  }

  private step(): void {
    if (!this.decider || this.appender.inFlight || this.staleness()) return;
    const nowMs = this.nowMs();
    this.appender.append(this.decider.decide(nowMs), nowMs, this.cursor.value);
    this.cancelWake?.();
    const delayMs = (this.decider.wakeAtMs ?? Infinity) - nowMs;
    if (delayMs === Infinity) return;
    this.cancelWake = this.parts.clock.after(Math.min(Math.max(delayMs, 1), LONGEST_SLEEP_MS), () =>
      this.wake(),
    );
  }

  private snapshot(): Promise<void> {
    return (this.snapshotting = this.snapshotting.then(() => {
      this.lastHash();
      this.cursor.save();
      return this.parts.store.snapshot();
    }));
  }

  private lastHash(): string {
    if (this.lastBytes) this.cursor.value.hash = sha256(this.lastBytes);
    this.lastBytes = undefined;
    return this.cursor.value.hash;
  }

  private guard(task: () => void): void {
    if (this.stopping.signal.aborted) return;
    try {
      task();
    } catch (error) {
      this.fail(error);
    }
  }

  /** The fold may be half-way through a block, so nothing more is saved. */
  private fail(error: unknown): void {
    this.halt();
    this.parts.onFailure(error);
  }

  private halt(): void {
    this.stopping.abort();
    this.appender.abandon();
    this.cancelWake?.();
    this.cancelSnapshot?.();
  }
}
