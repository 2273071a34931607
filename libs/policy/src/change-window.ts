import { DAY_MS } from './duration.ts';
import type { ZoneOffset } from './zone.ts';

/** In the order of `Date.getUTCDay`. */
export const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];

export interface Schedule {
  /** The days on which the window opens. */
  days: readonly string[];
  /** Wall-clock times since midnight. A `toMs` before `fromMs` is on the next day. */
  fromMs: number;
  toMs: number;
  offsetAt: ZoneOffset;
}

export interface WindowState {
  open: boolean;
  /** When `open` next flips; undefined for a window that is always open. */
  untilMs: number | undefined;
}

export type ChangeWindow = (timeMs: number) => WindowState;

// A weekly window that daylight saving skips once opens again within two weeks.
const HORIZON_MS = 15 * DAY_MS;

export function compileChangeWindow(schedule: Schedule): ChangeWindow {
  // Zone look-ups are slow, and an answer holds until the window flips.
  let known: { sinceMs: number; state: WindowState } | undefined;
  return (timeMs) => {
    if (!known || timeMs < known.sinceMs || timeMs >= (known.state.untilMs ?? Infinity)) {
      known = { sinceMs: timeMs, state: stateAt(schedule, timeMs) };
    }
    return known.state;
  };
}

function stateAt(schedule: Schedule, timeMs: number): WindowState {
  const open = isOpen(schedule, timeMs);
  for (let edgeMs = timeMs; edgeMs < timeMs + HORIZON_MS;) {
    edgeMs = nextEdgeMs(schedule, edgeMs);
    if (isOpen(schedule, edgeMs) !== open) return { open, untilMs: edgeMs };
  }
  return { open, untilMs: undefined };
}

function isOpen({ days, fromMs, toMs, offsetAt }: Schedule, timeMs: number): boolean {
  // Moving the clock back by `fromMs` makes every window start at midnight of its own day.
  const shiftedMs = timeMs + offsetAt(timeMs) - fromMs;
  const lengthMs = toMs > fromMs ? toMs - fromMs : toMs + DAY_MS - fromMs;
  const day = DAYS[new Date(shiftedMs).getUTCDay()] ?? '';
  return days.includes(day) && withinDayMs(shiftedMs) < lengthMs;
}

/** The next instant at which the wall clock reads `from` or `to`, or jumps. */
function nextEdgeMs({ fromMs, toMs, offsetAt }: Schedule, timeMs: number): number {
  const offsetMs = offsetAt(timeMs);
  const waitMs = (clockMs: number): number => withinDayMs(clockMs - timeMs - offsetMs) || DAY_MS;
  let edgeMs = timeMs + Math.min(waitMs(fromMs), waitMs(toMs));
  if (offsetAt(edgeMs) === offsetMs) return edgeMs;
  for (let beforeMs = timeMs; edgeMs - beforeMs > 1;) {
    const middleMs = Math.floor((beforeMs + edgeMs) / 2);
    if (offsetAt(middleMs) === offsetMs) beforeMs = middleMs;
    else edgeMs = middleMs;
  }
  return edgeMs;
}

function withinDayMs(timeMs: number): number {
  return ((timeMs % DAY_MS) + DAY_MS) % DAY_MS;
}
