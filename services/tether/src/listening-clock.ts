import type { Clock } from '@aegis/ledger';

const PROBE_INTERVAL_MS = 200;
/** A longer time between two answered probes is an outage of the watchdog's own. */
const OUTAGE_MS = 1000;
/** After an outage, holders get this long to reconnect before their silence counts again. */
const GRACE_MS = 2000;

/**
 * Counts only the time during which a heartbeat would have been heard, which it finds out by sending
 * probes down the path that heartbeats take. It never runs faster than real time.
 */
export class ListeningClock {
  /** As of the sending of the last probe that was answered: every heartbeat sent before that has been heard. */
  confirmedMs = 0;
  private lastProbeMs = -Infinity;
  private graceUntilMs = 0;
  private cancel: (() => void) | undefined;
  private running = false;

  constructor(
    private readonly clock: Clock,
    /** Rejects, or answers false, when the path is down; undefined when there is no need to look. */
    private readonly probe: () => Promise<unknown> | undefined,
    private readonly onAdvance: () => void,
  ) {}

  /** The time to note for something heard now. It errs late, so that nothing lapses early. */
  get nowMs(): number {
    return this.confirmedMs + Math.min(this.clock.elapsedMs() - this.lastProbeMs, OUTAGE_MS);
  }

  start(): void {
    this.running = true;
    void this.tick();
  }

  stop(): void {
    this.running = false;
    this.cancel?.();
  }

  private async tick(): Promise<void> {
    const sentMs = this.clock.elapsedMs();
    const probe = this.probe();
    const answered = await probe?.then(
      (result) => result !== false,
      () => false,
    );
    // Unwatched time is no outage: with nothing to watch, nothing was missed.
    if (!probe) this.lastProbeMs = sentMs;
    else if (answered) this.advance(sentMs);
    if (this.running) this.cancel = this.clock.after(PROBE_INTERVAL_MS, () => void this.tick());
  }

  private advance(sentMs: number): void {
    const answeredMs = this.clock.elapsedMs();
    if (answeredMs - this.lastProbeMs > OUTAGE_MS) this.graceUntilMs = answeredMs + GRACE_MS;
    else if (sentMs >= this.graceUntilMs) this.confirmedMs += sentMs - this.lastProbeMs;
    this.lastProbeMs = sentMs;
    this.onAdvance();
  }
}
