import { type Block } from '@aegis/evidence';
import {
  LedgerDamage,
  Replica,
  WRITERS,
  STATE_WRITERS,
  type Cell,
  type Chains,
  type LedgerMessage,
} from '@aegis/protocol';
import { Appender } from './appender.ts';
import { Cursor } from './cursor.ts';
import type { Decider } from './decider.ts';
import { Keyring } from './keyring.ts';
import type { Health, RuntimeParts, ServiceDefinition } from './service.ts';
import { Snapshots } from './snapshots.ts';
import { Waiters } from './waiters.ts';

/** A service decides, and is ready, only while it has seen the ledger's head this recently. */
const HEAD_FRESH_MS = 5000;
const APPEND_STUCK_MS = 5000;
/** Wall time can jump, so a distant wake time is looked at again this often. */
const LONGEST_SLEEP_MS = 5000;

/** Follows the ledger, verifies and folds it, appends what the decider decides, and snapshots. */
export class Runtime {
  readonly keys: Keyring;
  readonly cursor: Cursor;
  /** Of a service that takes stops straight from operators. */
  stops: { readonly hasUnrecordedFreeze: boolean } | undefined;
  private readonly replica: Replica;
  private readonly appender: Appender;
  private readonly snapshots: Snapshots;
  private readonly waiters: Waiters<'read'>;
  private readonly follows: ServiceDefinition['follows'];
  private readonly stopping = new AbortController();
  private decider: Decider | undefined;
  private headSeenMs = -Infinity;
  private latestMs = 0;
  private interruption: string | undefined;
  private stepScheduled = false;
  private cancelWake: (() => void) | undefined;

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
      follows: this.follows === 'all' ? WRITERS : this.follows,
      indexed: service.indexed,
      bystander: service.bystander,
      onSkipped: (sequence, why) => {
        metrics.skipped.inc();
        log.warn({ sequence }, `skipped: ${why}`);
      },
    });
    this.cursor = new Cursor(store, service.anchored ? parts.shelf : undefined);
    this.snapshots = new Snapshots(this.cursor, parts);
    this.waiters = new Waiters(parts.clock);
    this.keys = new Keyring(service.name, this.cell, parts.key, parts.shelf);
    this.appender = new Appender({
      ...parts,
      writer: service.name,
      keys: this.keys,
      chains: this.chains,
    });
    metrics.gauge('aegis_ready', 'Whether the service is ready.', () =>
      Number(this.health().ready),
    );
    metrics.gauge('aegis_read_sequence', 'The last stream sequence read.', () => this.sequence);
    metrics.gauge('aegis_open_releases', 'Releases without an outcome.', () => this.cell.open.size);
  }

  get cell(): Cell {
    return this.replica.cell;
  }

  get chains(): Chains {
    return this.replica.chains;
  }

  get sequence(): number {
    return this.cursor.sequence;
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
      resume: () => this.cursor.check(this.parts.ledger).then(() => this.sequence),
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

  /** Resolves when the condition holds, which is tested after each message, or when the time is up. */
  until(condition: () => boolean, timeoutMs: number): Promise<void> | undefined {
    return this.waiters.until('read', condition, timeoutMs);
  }

  /** Tests those conditions again, after a change that no message brought. */
  recheck(): void {
    this.waiters.notify('read');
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
    const { state, controls } = this.cell;
    return {
      ready: reason === undefined,
      reason,
      revision: state.versions.revision,
      frozen: controls.freezes.size > 0 || this.stops?.hasUnrecordedFreeze === true,
      head: this.chains.head('signer-aegis'),
    };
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

  /** Stops the service if what it has read is no longer on the ledger. A NATS that is away is no damage. */
  async checkLedger(): Promise<void> {
    await this.cursor.check(this.parts.ledger).catch((error: unknown) => {
      if (error instanceof LedgerDamage) this.fail(error);
    });
  }

  async stop(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    this.halt();
    await this.snapshots.take();
    await this.parts.store.close();
  }

  private read(message: LedgerMessage): void {
    const { metrics, clock } = this.parts;
    const isOwn = message.writer === this.service.name;
    const own = isOwn ? this.appender.settle(message) : undefined;
    const block = this.replica.read(message, own?.block);
    this.cursor.advance(message, isOwn);
    this.decider?.afterMessage?.(message, block);

    this.recheck();
    metrics.eventsRead.inc(block?.events.length ?? 0);
    if (own) {
      metrics.eventsWritten.inc(own.block.events.length);
      metrics.appendSeconds.observe((clock.elapsedMs() - own.startedMs) / 1000);
    }
    this.snapshots.schedule();
    this.wake();
  }

  private caughtUp(): void {
    const wasStale = this.staleness() !== undefined;
    this.headSeenMs = this.parts.clock.elapsedMs();
    this.interruption = undefined;
    if (!wasStale) return;
    this.parts.log.info(
      { sequence: this.sequence, key: this.keys.current.publicKey },
      'following the ledger',
    );
    this.wake();
  }

  private interrupted(error: unknown): void {
    if (this.stopping.signal.aborted) return;
    if (error instanceof LedgerDamage) {
      this.fail(error);
      return;
    }
    const interruption = `it cannot read the ledger: ${(error as Error).message}`;
    if (this.interruption === undefined) this.parts.log.warn(interruption);
    this.interruption = interruption;
    this.headSeenMs = -Infinity;
  }

  private step(): void {
    if (!this.decider || this.appender.inFlight || this.staleness()) return;
    const nowMs = this.nowMs();
    this.appender.append(this.decider.decide(nowMs), nowMs, this.cursor);
    this.cancelWake?.();
    const delayMs = (this.decider.wakeAtMs ?? Infinity) - nowMs;
    if (delayMs === Infinity) return;
    this.cancelWake = this.parts.clock.after(Math.min(Math.max(delayMs, 1), LONGEST_SLEEP_MS), () =>
      this.wake(),
    );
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
    this.snapshots.cancel();
  }
}
