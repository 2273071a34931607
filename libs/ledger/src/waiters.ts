import type { Clock } from './clock.ts';

/** Callers that wait, each up to a deadline, for something about a key to become true. */
export class Waiters<Key> {
  private readonly byKey = new Map<Key, Set<() => void>>();

  constructor(private readonly clock: Clock) {}

  /** Resolves when the condition holds, which is tested now and at each `notify`, or when the time is up. */
  until(key: Key, condition: () => boolean, timeoutMs: number): Promise<void> | undefined {
    if (timeoutMs <= 0 || condition()) return undefined;
    return new Promise((resolve) => {
      const waiting = this.byKey.get(key) ?? new Set();
      const finish = (): void => {
        cancelTimeout();
        waiting.delete(test);
        if (waiting.size === 0) this.byKey.delete(key);
        resolve();
      };
      const test = (): void => {
        if (condition()) finish();
      };
      // Node keeps one list for each duration, so few distinct ones are cheaper.
      const cancelTimeout = this.clock.after(Math.ceil(timeoutMs / 50) * 50, finish);
      this.byKey.set(key, waiting.add(test));
    });
  }

  notify(key: Key): void {
    const waiting = this.byKey.get(key);
    if (waiting) for (const test of waiting) test();
  }

  notifyAll(): void {
    for (const key of this.byKey.keys()) this.notify(key);
  }
}
