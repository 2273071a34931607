export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

const DURATION = /^(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?(?:(\d+)ms)?$/;
const UNITS_MS = [DAY_MS, HOUR_MS, MINUTE_MS, 1000, 1];

/** Milliseconds in `500ms`, `30s`, `7d` or `1h30m`: whole numbers, largest unit first. */
export function parseDuration(text: string): number | undefined {
  const counts = DURATION.exec(text);
  if (!counts || text === '') return undefined;
  const totalMs = UNITS_MS.reduce((sum, unitMs, i) => sum + unitMs * Number(counts[i + 1] ?? 0), 0);
  return Number.isSafeInteger(totalMs) ? totalMs : undefined;
}
