import { isTimestamp, type Json, type JsonObject } from '@aegis/evidence';
import { resourceNameProblem } from '@aegis/policy';
import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import { NAME } from './config-names.ts';

export const hash = z.string().regex(/^[0-9a-f]{64}$/, 'expected 64 lowercase hex digits');
export const publicKey = hash;
export const id = z.string().regex(/^[0-9a-f]{32}$/, 'expected an id of 32 lowercase hex digits');
export const count = z.int().nonnegative();
export const signature = z
  .string()
  .regex(/^[A-Za-z0-9+/]{85}[AQgw]==$/, 'expected 64 bytes in base64');
export const timestamp = z
  .string()
  .refine(isTimestamp, 'expected a UTC time with milliseconds, such as 2027-01-02T08:00:00.000Z');
export const reasons = z.array(z.string().max(BOUNDS.reasonLength)).max(BOUNDS.reasons);

export const name = z.string().regex(NAME.pattern, NAME.expected);

export const label = z
  .string()
  .min(1)
  .max(256)
  .regex(/^[^\p{C}\p{Zl}\p{Zp}]*$/u, 'expected printable text');

export const resourceName = z.string().check((context) => {
  const problem = resourceNameProblem(context.value);
  if (problem) context.issues.push({ code: 'custom', message: problem, input: context.value });
});

// Both come from JSON.parse, so there is nothing inside them to check or copy.
export const json = z.custom<Json>((value) => value !== undefined, 'expected a JSON value');
export const jsonObject = z.custom<JsonObject>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'expected a JSON object',
);

/** The first thing wrong, with its place. */
export function describeProblem(error: z.ZodError): string {
  const [issue] = error.issues;
  if (!issue) return 'invalid';
  const problem =
    issue.path.length > 0 ? `${issue.path.join('.')}: ${issue.message}` : issue.message;
  return problem.slice(0, 300).toWellFormed();
}
