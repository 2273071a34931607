import { isHex32, isSignature } from './encoding.ts';
import { EvidenceError } from './errors.ts';

const TIMESTAMP =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:(0[1-9]|1\d|2[0-8])|29|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;

/** Whether the value is a real instant, in UTC with milliseconds. */
export function isTimestamp(text: unknown): text is string {
  const match = typeof text === 'string' && TIMESTAMP.exec(text);
  // Every month has its first 28 days; a later one that it lacks rolls over into the next.
  return !!match && (match[1] !== undefined || new Date(text).getUTCDate() > 28);
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function expectShape(holds: boolean, place: string, wanted: string): asserts holds {
  if (!holds) throw new EvidenceError('structure', `${place} must be ${wanted}`);
}

/** Requires exactly these fields: no signature would cover another. */
export function expectFields<Name extends string>(
  value: unknown,
  place: string,
  names: readonly Name[],
): asserts value is Record<Name, unknown> {
  expectShape(isObject(value), place, 'an object');
  for (const name of names) {
    if (!Object.hasOwn(value, name)) throw new EvidenceError('structure', `${place} lacks ${name}`);
  }
  if (Object.keys(value).length !== names.length) {
    throw new EvidenceError('structure', `${place} has a field other than ${names.join(', ')}`);
  }
}

export function expectText(value: unknown, place: string): asserts value is string {
  expectShape(typeof value === 'string' && value.isWellFormed(), place, 'Unicode text');
}

export function expectHex32(value: unknown, place: string): asserts value is string {
  expectShape(isHex32(value), place, '64 lowercase hex digits');
}

export function expectSignature(value: unknown, place: string): asserts value is string {
  expectShape(isSignature(value), place, '64 bytes in canonical base64');
}

export function expectCount(value: unknown, place: string): asserts value is number {
  expectShape(isCount(value), place, 'a whole number');
}

export function expectTimestamp(value: unknown, place: string): asserts value is string {
  expectShape(isTimestamp(value), place, 'a UTC time with milliseconds');
}
