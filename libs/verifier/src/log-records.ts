import {
  asStructure,
  decodeExactUtf8,
  EvidenceError,
  expectFields,
  expectShape,
  isObject,
  parseStrictJson,
  type Json,
} from '@aegis/evidence';
import { JsonReader } from './json-reader.ts';
import { parseLogTime, type LogTime } from './log-time.ts';
import type { Source } from './source.ts';

const RECORD_FIELDS = ['event_type', 'payload', 'timestamp'];

export interface LogRecord {
  type: string;
  time: LogTime | undefined;
  payload: Json;
}

/**
 * Hands over each record of a log: JSON Lines, the same pretty-printed, or one list. A fault, whether in the
 * log or thrown by `take`, names the file and the line.
 * @param logType If given, any JSON that is not `{event_type, timestamp?, payload}` is itself a payload of this type.
 */
export async function readRecords(
  source: Source,
  take: (record: LogRecord) => void,
  logType?: string,
): Promise<void> {
  const reader = new JsonReader(source.chunks());
  let place = '';
  const next = async (): Promise<void> => {
    await reader.peek();
    place = `, in the record at line ${reader.line}`;
    const text = decodeExactUtf8(await reader.value());
    take(
      toRecord(
        asStructure('bad JSON', () => parseStrictJson(text)),
        logType,
      ),
    );
    place = '';
  };
  try {
    if (!(await reader.take('['))) while ((await reader.peek()) !== undefined) await next();
    else if (!(await reader.take(']'))) {
      do await next();
      while (await reader.take(','));
      await reader.expect(']', 'a comma or a closing bracket');
    }
    await reader.expectEnd();
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    throw new EvidenceError(error.check, `${source.name}${place}: ${error.message}`);
  }
}

function toRecord(value: Json, logType: string | undefined): LogRecord {
  expectShape(isObject(value), 'it', 'a JSON object');
  const { timestamp = null, ...rest } = value;
  const time = timestamp === null ? undefined : parseLogTime(timestamp);
  const { event_type: type, payload } = rest;
  const named = typeof type === 'string' && type !== '';
  // Another field would be lost, since no hash would cover it.
  const stray = Object.keys(value).find((name) => !RECORD_FIELDS.includes(name));
  if (logType !== undefined && (!named || payload === undefined || stray !== undefined)) {
    return { type: named ? type : logType, time, payload: value };
  }
  if (stray !== undefined) {
    throw new EvidenceError(
      'structure',
      `it has the field ${JSON.stringify(stray.slice(0, 60))}, but a record is {event_type, timestamp, payload}: move it into payload`,
    );
  }
  expectFields(rest, 'it', ['event_type', 'payload']);
  expectShape(named, 'event_type', 'text that is not empty');
  return { type, time, payload: payload ?? null };
}
