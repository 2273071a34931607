export interface Clock {
  /** Wall time, which may jump. */
  nowMs(): number;
  /** Time that only runs forward, for measuring silence. */
  elapsedMs(): number;
  /** Runs the task after the delay; after the input that has already arrived if that is 0. Returns its canceller. */
  after(delayMs: number, task: () => void): () => void;
}

export const systemClock: Clock = {
  nowMs: () => Date.now(),
  elapsedMs: () => performance.now(),
  after(delayMs, task) {
    if (delayMs <= 0) {
      const immediate = setImmediate(task);
      return () => clearImmediate(immediate);
    }
    const timer = setTimeout(task, delayMs);
    return () => clearTimeout(timer);
  },
};
