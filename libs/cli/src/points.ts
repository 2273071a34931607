import { parseDuration } from '@aegis/policy';
import { TAG_NAME, type Point } from '@aegis/protocol';
import { CliError } from './errors.ts';
import { printProgress } from './terminal/output.ts';

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?(Z|UTC|[+-]\d\d:?\d\d)?$/i;

/** A revision, a time or a tag, as a person types it. */
export function parsePoint(typed: string): Point {
  const text = typed.trim();
  if (/^\d{1,15}$/.test(text)) return { revision: Number(text) };
  if (TAG_NAME.test(text)) return { tag: text };
  const timeMs = timeAgoMs(text) ?? calendarTimeMs(text);
  if (timeMs === undefined) {
    throw new CliError('usage', `"${typed}" is not a revision (a whole number), a tag or a time`, {
      hint: 'Write a time as 2027-01-02T14:05:00+01:00, "2027-01-02 14:05" or "10m ago".',
    });
  }
  if (timeMs > Date.now())
    printProgress(`${text} is in the future, so it names the present state.`);
  return { time_ms: Math.max(0, timeMs) };
}

export function optionalPoint(typed: string | undefined): Point | undefined {
  return typed === undefined ? undefined : parsePoint(typed);
}

function timeAgoMs(text: string): number | undefined {
  const durationMs = text.endsWith(' ago')
    ? parseDuration(text.slice(0, -' ago'.length))
    : undefined;
  return durationMs === undefined ? undefined : Date.now() - durationMs;
}

function calendarTimeMs(text: string): number | undefined {
  const [, day, minute = '00:00', second = ':00', zone] = TIME.exec(text) ?? [];
  if (day === undefined) return undefined;
  const offset = zone && /^[+-]/.test(zone) ? zone : 'Z';
  const timeMs = Date.parse(`${day}T${minute}${second}${offset}`);
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(timeMs) || !new Date(day).toISOString().startsWith(day)) return undefined;
  if (zone === undefined) printProgress(`Reading ${text} as UTC.`);
  return timeMs;
}
