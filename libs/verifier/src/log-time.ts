import { EvidenceError, isTimestamp } from '@aegis/evidence';

const ISO_TIME =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?:(:\d\d)(?:[.,](\d+))?)? ?(?:(Z|UTC|GMT)|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?$/i;

export interface LogTime {
  /** Whole milliseconds since 1970. */
  ms: number;
  /** What the log gives beyond that, from 0 up to 1. A bundle drops it. */
  finerMs: number;
  zoneless: boolean;
}

/** Reads an ISO 8601 time, in UTC if it names no zone. Nothing else is guessed at. */
export function parseLogTime(value: unknown): LogTime {
  const match = typeof value === 'string' ? ISO_TIME.exec(value.trim()) : null;
  const [
    ,
    date = '',
    minute = '',
    second = ':00',
    fraction = '',
    utc,
    sign,
    hours = '0',
    minutes = '0',
  ] = match ?? [];
  const local = `${date}T${minute}${second}.${fraction.slice(0, 3).padEnd(3, '0')}Z`;
  const offsetMs = (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
  const ms = Date.parse(local) - offsetMs;
  if (!isTimestamp(local) || (offsetMs !== 0 && !isTimestamp(new Date(ms).toISOString()))) {
    const shown = JSON.stringify(value).slice(0, 60);
    throw new EvidenceError(
      'structure',
      `the timestamp ${shown} is not a real time in ISO 8601, such as "2027-01-02T08:00:00Z"`,
    );
  }
  return { ms, finerMs: Number(`0.${fraction.slice(3)}`), zoneless: !utc && !sign };
}
