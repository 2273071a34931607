import { setTimeout as sleep } from 'node:timers/promises';
import { randomHex } from '@aegis/evidence';
import { BOUNDS } from '@aegis/protocol';
import { AegisError, LeaseLostError, RefusedError, UnavailableError } from './errors.ts';
import { graceOf } from './grace.ts';
import type { Outbox } from './outbox.ts';

export const DEFAULT_TETHER_MS = 20_000;
const BEATS_PER_TTL = 4;
const RETRY_MS = 200;

/** Heartbeats do not wait for each other, since an answer can be lost; but they do not pile up either. */
const UNANSWERED_BEATS = 4;

export interface TetherOptions {
  /** How long the holder may be silent. Default 20 s. */
  ttlMs?: number | undefined;
  /** What operators see it as, such as a pod's name. */
  instance?: string | undefined;
}

/** Told once that work under a lease must stop. */
export type LossListener = (reason: LeaseLostError) => void;

/** One running instance's heartbeat. The cell ends the leases that hang from it when it goes silent. */
export class Tether {
  private announceEnd: ((reason: LeaseLostError) => void) | undefined;
  /** Resolves when the cell says that it is severed, or this side closes it. A silent cell does not make it so. */
  readonly severed = new Promise<LeaseLostError>((resolve) => (this.announceEnd = resolve));
  /** By release. */
  private readonly listeners = new Map<string, LossListener>();
  private readonly graceMs: number;
  private readonly beating: NodeJS.Timeout;
  private alarm: NodeJS.Timeout | undefined;
  /** The cell severs no sooner than this: the sending of the last acknowledged heartbeat, plus the time allowed. */
  private safeUntilMs = 0;
  private count = 0;
  private unanswered = 0;
  private ended: LeaseLostError | undefined;

  private constructor(
    readonly id: string,
    readonly ttlMs: number,
    private readonly sequence: number,
    private readonly outboxes: { requests: Outbox; heartbeats: Outbox },
  ) {
    this.graceMs = graceOf(ttlMs);
    this.beating = setInterval(() => {
      if (this.unanswered < UNANSWERED_BEATS) this.beat().catch(() => undefined);
    }, ttlMs / BEATS_PER_TTL).unref();
  }

  /** Resolves once the watchdog has answered a first heartbeat. */
  static async open(
    outboxes: Tether['outboxes'],
    { ttlMs = DEFAULT_TETHER_MS, instance }: TetherOptions,
    timeoutMs: number,
  ): Promise<Tether> {
    if (
      !Number.isInteger(ttlMs) ||
      ttlMs < BOUNDS.shortestTetherMs ||
      ttlMs > BOUNDS.longestTetherMs
    ) {
      throw new AegisError(
        'invalid_settings',
        `a tether allows ${BOUNDS.shortestTetherMs} to ${BOUNDS.longestTetherMs} whole milliseconds of silence`,
      );
    }
    const opened = await outboxes.requests.tell({
      kind: 'tether',
      ttl_ms: ttlMs,
      instance,
      nonce: randomHex(8),
    });
    const tether = new Tether(opened.tether, ttlMs, opened.sequence, outboxes);
    const giveUpMs = performance.now() + timeoutMs;
    for (;;) {
      try {
        await tether.beat();
        return tether;
      } catch (error) {
        if (error instanceof UnavailableError && performance.now() < giveUpMs) {
          await sleep(RETRY_MS);
          continue;
        }
        tether.end(new LeaseLostError('the watchdog did not answer'));
        throw error;
      }
    }
  }

  get isSevered(): boolean {
    return this.ended !== undefined;
  }

  /** Calls the listener when this release's lease is lost or in doubt; at once if it is already. Returns its remover. */
  watch(release: string, listener: LossListener): () => void {
    const loss =
      this.ended ??
      (performance.now() >= this.safeUntilMs - this.graceMs ? this.silence() : undefined);
    if (loss) listener(loss);
    else this.listeners.set(release, listener);
    return () => void this.listeners.delete(release);
  }

  /** Ends its leases now. If the cell cannot be told, the tether lapses by itself. */
  async close(): Promise<void> {
    if (this.ended) return;
    this.end(new LeaseLostError('the tether was closed'));
    await this.outboxes.requests.tell({ kind: 'untether', tether: this.id });
  }

  /**
   * Stops the heartbeats without telling the cell, as a crash would: for drills.
   * Returns the deadline, on the clock of `performance.now()`.
   */
  abandon(): number {
    this.end(new LeaseLostError('the tether was abandoned'));
    return this.safeUntilMs;
  }

  private async beat(): Promise<void> {
    const sentMs = performance.now();
    this.unanswered++;
    try {
      const answer = await this.outboxes.heartbeats.tell({
        kind: 'heartbeat',
        tether: this.id,
        sequence: this.sequence,
        count: this.count++,
      });
      if (answer.status === 'severed') {
        this.end(new LeaseLostError('the tether is severed'));
        return;
      }
      this.extend(sentMs + this.ttlMs);
      for (const release of answer.ended)
        this.lose(new LeaseLostError('the cell has ended the lease'), [release]);
    } catch (error) {
      if (error instanceof RefusedError && error.code !== 'clock_skew')
        this.end(new LeaseLostError(error.message));
      throw error;
    } finally {
      this.unanswered--;
    }
  }

  private extend(safeUntilMs: number): void {
    if (this.ended || safeUntilMs <= this.safeUntilMs) return;
    this.safeUntilMs = safeUntilMs;
    clearTimeout(this.alarm);
    this.alarm = setTimeout(
      () => this.lose(this.silence()),
      safeUntilMs - this.graceMs - performance.now(),
    ).unref();
  }

  private silence(): LeaseLostError {
    const graceMs = Math.max(0, this.safeUntilMs - performance.now());
    return new LeaseLostError(
      'the watchdog has not answered, so the tether may be severed at any moment',
      graceMs,
    );
  }

  private end(reason: LeaseLostError): void {
    this.ended ??= reason;
    this.announceEnd?.(reason);
    clearInterval(this.beating);
    clearTimeout(this.alarm);
    this.lose(reason);
  }

  private lose(reason: LeaseLostError, releases = [...this.listeners.keys()]): void {
    for (const release of releases) {
      const listener = this.listeners.get(release);
      this.listeners.delete(release);
      listener?.(reason);
    }
  }
}
