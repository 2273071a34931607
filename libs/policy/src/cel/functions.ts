import type { ASTNode } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { DAY_MS } from '../duration.ts';
import { ValueError } from '../error.ts';
import { quote } from '../text.ts';
import { compileZone } from '../zone.ts';
import { CHARACTERS_PER_STEP, spend } from './cost.ts';

/** Takes a call's receiver and arguments. Giving undefined leaves the call to cel-js. */
export type Override = (operands: readonly unknown[]) => unknown;

const MAX_PATTERN_LENGTH = 1024;
const STEPS_PER_COMPILED_CHARACTER = 200;
const STEPS_PER_COMPILED_INSTRUCTION = 10;
const STEPS_PER_TIME_CALL = 50;
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;
const CEL_DURATION = /^[+-]?(?:(?:\d{1,18}(?:\.\d{1,18})?|\.\d{1,18})(?:ns|us|µs|ms|s|m|h)){1,8}$/;

const CLOCK_FIELDS: Record<string, (wall: Date) => number> = {
  getFullYear: (wall) => wall.getUTCFullYear(),
  getMonth: (wall) => wall.getUTCMonth(),
  getDate: (wall) => wall.getUTCDate(),
  getDayOfMonth: (wall) => wall.getUTCDate() - 1,
  getDayOfWeek: (wall) => wall.getUTCDay(),
  getDayOfYear: (wall) => (wall.getTime() - new Date(wall).setUTCMonth(0, 1)) / DAY_MS,
  getHours: (wall) => wall.getUTCHours(),
  getMinutes: (wall) => wall.getUTCMinutes(),
  getSeconds: (wall) => wall.getUTCSeconds(),
};

/**
 * Stands in for the built-ins of cel-js that backtrack (`matches`, `duration`), read the process's
 * time zone (`timestamp` and the clock fields), or cost the product of their operands' sizes.
 */
export function overrideFor(name: string, argument: ASTNode | undefined): Override | undefined {
  const literal =
    argument?.op === 'value' && typeof argument.args === 'string' ? argument.args : undefined;
  switch (name) {
    case 'matches':
      return matches(literal);
    case 'timestamp':
      return requireFormat(RFC_3339, 'a timestamp such as 2027-01-02T08:00:00Z', literal);
    case 'duration':
      return requireFormat(CEL_DURATION, 'a duration such as 90s or 1h30m', literal);
    case 'contains':
    case 'indexOf':
    case 'lastIndexOf':
    case 'split':
    case 'join':
      return spendOnProduct;
    case 'json':
      throw new ValueError('json() is not available; send the value as JSON in params');
    default: {
      const field = CLOCK_FIELDS[name];
      return field && clockField(field, literal);
    }
  }
}

function matches(literal: string | undefined): Override {
  const regexFor = prepared(literal, compileRegex);
  return ([text, pattern]) => {
    if (typeof text !== 'string' || typeof pattern !== 'string') return undefined;
    const regex = regexFor(pattern);
    const compileSteps = literal === undefined ? STEPS_PER_COMPILED_INSTRUCTION : 0;
    spend(regex.programSize() * (compileSteps + text.length / CHARACTERS_PER_STEP));
    return regex.test(text);
  };
}

function compileRegex(pattern: string): RE2JS {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw new ValueError(`a regular expression is at most ${MAX_PATTERN_LENGTH} characters`);
  }
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw new ValueError(`${quote(pattern)} is not RE2 syntax: ${(error as Error).message}`);
  }
}

function clockField(field: (wall: Date) => number, literal: string | undefined): Override {
  const zoneFor = prepared(literal, compileZone);
  return ([time, zone]) => {
    if (!(time instanceof Date)) return undefined;
    if (zone === undefined) return BigInt(field(time));
    if (typeof zone !== 'string') return undefined;
    spend(STEPS_PER_TIME_CALL);
    return BigInt(field(new Date(time.getTime() + zoneFor(zone)(time.getTime()))));
  };
}

function requireFormat(format: RegExp, wanted: string, literal: string | undefined): Override {
  const check = (text: unknown): undefined => {
    if (typeof text !== 'string' || format.test(text)) return;
    throw new ValueError(`${quote(text)} is not ${wanted}`);
  };
  check(literal);
  return ([text]) => {
    spend(STEPS_PER_TIME_CALL);
    check(text);
  };
}

function spendOnProduct([whole, part]: readonly unknown[]): undefined {
  if (typeof part !== 'string' || !(typeof whole === 'string' || Array.isArray(whole))) return;
  spend((whole.length * part.length) / CHARACTERS_PER_STEP ** 2);
}

/** A literal is compiled, and so checked, with the policy. Any other text pays at each use. */
function prepared<T>(
  literal: string | undefined,
  compile: (text: string) => T,
): (text: string) => T {
  if (literal !== undefined) {
    const compiled = compile(literal);
    return () => compiled;
  }
  return (text) => {
    spend(text.length * STEPS_PER_COMPILED_CHARACTER);
    return compile(text);
  };
}
