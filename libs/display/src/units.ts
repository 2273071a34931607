const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** In the form that `--ttl` takes, such as `1h30m`, to the nearest second. */
export function formatDuration(durationMs: number, maxUnits: number = UNITS.length): string {
  let secondsLeft = Math.round(durationMs / 1000);
  const parts: string[] = [];
  for (const [unit, seconds] of UNITS) {
    if (secondsLeft >= seconds) parts.push(`${Math.floor(secondsLeft / seconds)}${unit}`);
    secondsLeft %= seconds;
  }
  return parts.slice(0, maxUnits).join('') || '0s';
}

/** Such as `in 59m` or `3s ago`. */
export function formatFromNow(timestamp: string): string {
  const aheadMs = Date.parse(timestamp) - Date.now();
  const span = formatDuration(Math.abs(aheadMs), 2);
  return aheadMs > 0 ? `in ${span}` : `${span} ago`;
}

export function formatTime(timestamp: string): string {
  return `${timestamp.slice(0, 19).replace('T', ' ')} UTC`;
}

export function formatDeadline(timestamp: string): string {
  return `${formatTime(timestamp)} (${formatFromNow(timestamp)})`;
}

export function countOf(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
