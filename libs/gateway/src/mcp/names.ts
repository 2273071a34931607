import { posix } from 'node:path';
import type { Json } from '@aegis/evidence';
import { GatewayError } from '../error.ts';

const NOT_IN_A_SEGMENT = /[%/\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Text as exactly one segment of a resource's name. */
export function segmentOf(value: Json | undefined, what: string): string {
  const text = typeof value === 'number' ? String(value) : value;
  if (typeof text !== 'string' || /^\.{0,2}$/.test(text))
    throw unjudgeable(`${what} must be a name: text that is not empty, "." or ".."`);
  // File systems, and servers, take both spellings of an accented letter for the same.
  return text.normalize('NFC').replace(NOT_IN_A_SEGMENT, encodeURIComponent);
}

/** A path in its one spelling, which is what the server gets, and the segments that it adds to a resource. */
export function placeOf(
  value: Json | undefined,
  what: string,
  root: string | undefined,
): { path: string; segments: string[] } {
  if (typeof value !== 'string' || /[\\\0]/.test(value))
    throw unjudgeable(`${what} must be a path, with no backslash or NUL`);
  if (root === undefined && !posix.isAbsolute(value))
    throw unjudgeable(`${what} must be an absolute path`);
  const path = posix.resolve(root ?? '/', value);
  const parts = posix.relative(root ?? '/', path).split('/');
  if (parts[0] === '..') throw unjudgeable(`${what} is outside ${root ?? '/'}`);
  return { path, segments: parts.filter(Boolean).map((part) => segmentOf(part, what)) };
}

export function unjudgeable(why: string): GatewayError {
  return new GatewayError('unjudgeable', why);
}
