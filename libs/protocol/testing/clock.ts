/** A Monday, at noon. */
const START_MS = Date.parse('2027-01-04T12:00:00.000Z');

/** Time moves only when a test moves it, and timers fire only in `runDue`. */
export class FakeClock {
  private readonly timers = new Set<{ dueMs: number; task: () => void }>();

  constructor(private readonly time = { wallMs: START_MS, elapsedMs: 0 }) {}

  /** The same time with timers of its own, so that one service can run while another stands still. */
  share(): FakeClock {
    return new FakeClock(this.time);
  }

  nowMs(): number {
    return this.time.wallMs;
  }

  elapsedMs(): number {
    return this.time.elapsedMs;
  }

  advance(ms: number): void {
    this.time.wallMs += ms;
    this.time.elapsedMs += ms;
  }

  setBack(ms: number): void {
    this.time.wallMs -= ms;
  }

  after(delayMs: number, task: () => void): () => void {
    const timer = { dueMs: this.time.elapsedMs + delayMs, task };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  runDue(): void {
    for (const timer of this.timers) {
      if (timer.dueMs > this.time.elapsedMs) continue;
      this.timers.delete(timer);
      timer.task();
    }
  }
}
