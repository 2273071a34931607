let last = { timeMs: NaN, text: '' };

/** Formatting takes a microsecond, and the releases of one block share their times. */
export function isoTime(timeMs: number): string {
  if (last.timeMs !== timeMs) last = { timeMs, text: new Date(timeMs).toISOString() };
  return last.text;
}
