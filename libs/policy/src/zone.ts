import { HOUR_MS, MINUTE_MS } from './duration.ts';
import { ValueError } from './error.ts';
import { quote } from './text.ts';

/** How far a zone's wall clock is ahead of UTC at an instant. */
export type ZoneOffset = (timeMs: number) => number;

const FIXED_OFFSET = /^[+-](?:[01]\d|2[0-3]):[0-5]\d$/;
const ZONE_NAME = /^[a-z][\w/+-]{0,63}$/i;
const OFFSET_AT_END = /([+-])(\d\d):(\d\d)(?::(\d\d))?$/;

// Formatters are slow to make. Only real zones get in, so the map stays small.
const formatters = new Map<string, Intl.DateTimeFormat>();

/** Takes an IANA name or a fixed offset such as `+05:30`, and never asks the process's own zone. */
export function compileZone(zone: string): ZoneOffset {
  if (FIXED_OFFSET.test(zone)) {
    const offsetMs = readOffsetMs(zone);
    return () => offsetMs;
  }
  const formatter = ZONE_NAME.test(zone) ? formatterFor(zone.toLowerCase()) : undefined;
  if (!formatter) {
    throw new ValueError(
      `unknown time zone ${quote(zone)}; use a name such as Europe/Berlin or UTC`,
    );
  }
  return (timeMs) => readOffsetMs(formatter.format(timeMs));
}

function formatterFor(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    const formatter =
      formatters.get(timeZone) ??
      new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    formatters.set(timeZone, formatter);
    return formatter;
  } catch {
    return undefined;
  }
}

/** Reads the end of `3/29/2026, GMT+02:00`; a bare `GMT` is zero. */
function readOffsetMs(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET_AT_END.exec(text) ?? [];
  const offsetMs = Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000;
  return sign === '-' ? -offsetMs : offsetMs;
}
