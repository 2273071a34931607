import { decodeUtf8, JsonError, parseStrictJson, utf8Length, type Envelope } from '@aegis/evidence';
import type * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import { compiled } from './compiled.ts';
import { describeProblem } from './fields.ts';
import { Refusal } from './refusal.ts';
import { envelopeSchema, requestSchema, type Request } from './requests.ts';

/** @throws Refusal */
export function parseRequest(text: string): Request {
  return parseBounded('request', text, BOUNDS.requestBytes, requestSchema);
}

/** @throws Refusal */
export function parseEnvelope(text: string): Envelope {
  const envelope = parseBounded('envelope', text, BOUNDS.envelopeBytes, envelopeSchema);
  if (envelope.requests.length > BOUNDS.recordsPerEnvelope) {
    throw new Refusal(
      'too_large',
      `an envelope holds at most ${BOUNDS.recordsPerEnvelope} requests`,
    );
  }
  return envelope;
}

/** @throws Refusal */
export function textOf(bytes: Uint8Array): string {
  try {
    return decodeUtf8(bytes);
  } catch {
    throw new Refusal('malformed', 'the body is malformed: it is not UTF-8');
  }
}

function parseBounded<T>(what: string, text: string, maxBytes: number, schema: z.ZodType<T>): T {
  const bytes = utf8Length(text);
  if (bytes > maxBytes) {
    throw new Refusal(
      'too_large',
      `the ${what} is too large: ${bytes} bytes, and the limit is ${maxBytes}; send large data as an attachment`,
    );
  }
  let value: unknown;
  try {
    value = parseStrictJson(text, BOUNDS.jsonDepth);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new Refusal('malformed', `the ${what} is malformed: ${error.message}`);
  }
  const parsed = compiled(schema).safeParse(value);
  if (!parsed.success) {
    throw new Refusal('malformed', `the ${what} is malformed: ${describeProblem(parsed.error)}`);
  }
  return parsed.data;
}
