import * as z from 'zod';
import { compileExpression, type Expression, type Purpose } from '../cel/expression.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, parseDuration } from '../duration.ts';
import { ValueError } from '../error.ts';
import { codePointName, quote, unknownWord, UNPRINTABLE } from '../text.ts';

const MAX_NAME_LENGTH = 100;

/** A mapping that refuses unknown keys, and passes on the known ones for a suggestion. */
export function mapping<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  const knownKeys = Object.keys(shape).join(' ');
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? knownKeys : undefined),
  });
}

/** A list, or one item standing for a list of one. */
export function list<T>(item: z.ZodType<T>, minLength = 0): z.ZodType<T[]> {
  return z.preprocess(
    (value) => (value === undefined || value === null || Array.isArray(value) ? value : [value]),
    z.array(item).min(minLength, 'the list cannot be empty'),
  );
}

/** A section whose entries may all be commented out. */
export function section<T>(content: z.ZodType<T>, empty: object): z.ZodType<T> {
  return z.preprocess((value) => value ?? empty, content);
}

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodNumber {
  const range = max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`;
  return z
    .number()
    .refine((n) => Number.isInteger(n) && n >= min && n <= max, `must be a whole number, ${range}`);
}

/** A name or a pattern. What would silently fail to match, such as curly quotes, is refused. */
export function word<T>(compile: (text: string) => T): z.ZodType<T> {
  return compiled(z.string(), (text) => {
    const hidden = (UNPRINTABLE.exec(text) ?? /^\s|\s$/.exec(text))?.[0];
    if (text === '') throw new ValueError('cannot be empty');
    if (hidden) throw new ValueError(`${quote(text)} holds an unseen ${codePointName(hidden)}`);
    if (/^[‘’“”„]/.test(text)) throw new ValueError(`use straight quotes (' or ") around ${text}`);
    if (text.includes(', ')) throw new ValueError(`write several as a list: [${text}]`);
    return compile(text);
  });
}

export function name(): z.ZodType<string> {
  return word((text) => {
    if (text.length > MAX_NAME_LENGTH)
      throw new ValueError(`at most ${MAX_NAME_LENGTH} characters`);
    if (text.includes('*')) throw new ValueError(`${quote(text)} is a name, and takes no wildcard`);
    return text;
  });
}

export function oneOf(kind: string, known: readonly string[]): z.ZodType<string> {
  return word((text) => {
    if (!known.includes(text)) throw new ValueError(unknownWord(kind, text, known));
    return text;
  });
}

/** Text for a person, on one line however it was wrapped in the file. */
export function message(): z.ZodType<string> {
  return z
    .string()
    .trim()
    .min(1, 'the message cannot be empty')
    .transform((text) => text.replace(/\s+/g, ' '));
}

export function expression<T>(purpose: Purpose<T>): z.ZodType<Expression<T>> {
  return compiled(scalarText(), (text) => compileExpression(text, purpose));
}

export function duration(maxDays: number): z.ZodType<number> {
  return compiled(scalarText(), (text) => {
    const durationMs = parseDuration(text);
    if (durationMs === undefined) {
      throw new ValueError(`${quote(text)} is not a duration such as 30s, 5m, 1h30m or 7d`);
    }
    if (durationMs === 0 || durationMs > maxDays * DAY_MS) {
      throw new ValueError(`must be more than zero and at most ${maxDays}d`);
    }
    return durationMs;
  });
}

/** Milliseconds since midnight, up to and including 24:00. */
export function timeOfDay(): z.ZodType<number> {
  return compiled(scalarText(), (text) => {
    const [, hours, minutes] = /^(\d\d?):([0-5]\d)$/.exec(text) ?? [];
    const timeMs = Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS;
    if (timeMs <= DAY_MS) return timeMs;
    throw new ValueError(`${quote(text)} is not a time of day such as 09:00 or 17:30`);
  });
}

/** YAML reads `sum: 1` and `when: true` as a number and a bool. */
export function scalarText(): z.ZodType<string> {
  return z.preprocess(
    (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
    z.string(),
  );
}

export function compiled<T>(text: z.ZodType<string>, compile: (text: string) => T): z.ZodType<T> {
  return text.transform((value, context) => {
    try {
      return compile(value);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      context.addIssue({
        code: 'custom',
        message: error.message,
        params: { offset: error.offset },
      });
      // eslint-disable-next-line @typescript-eslint/no-unsafe-never -- zod's way to end a failed transform
      return z.NEVER;
    }
  });
}
