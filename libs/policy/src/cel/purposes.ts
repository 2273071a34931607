import { toMillionths } from '../amount.ts';
import type { Purpose } from './expression.ts';

// Budget keys stay in memory for a whole window.
const MAX_KEY_LENGTH = 512;

export const CONDITION: Purpose<boolean> = {
  wanted: 'true or false',
  types: ['bool'],
  read: (value) => (typeof value === 'boolean' ? value : undefined),
};

/** A negative amount would refill a budget. */
export const AMOUNT: Purpose<bigint> = {
  wanted: 'a number that is not negative',
  types: ['int', 'double'],
  read: (value) =>
    (typeof value === 'bigint' || typeof value === 'number') && value >= 0 && value < Infinity
      ? toMillionths(value)
      : undefined,
};

/** 42 and "42" are one key, so a change of type does not open a second budget. */
export const BUDGET_KEY: Purpose<string> = {
  wanted: `a number, a bool or a string of at most ${MAX_KEY_LENGTH} characters`,
  types: ['string', 'int', 'double', 'bool'],
  read: (value) => {
    const key =
      typeof value === 'object' || value === undefined
        ? undefined
        : (value as string | bigint | number | boolean).toString();
    return key !== undefined && key.length <= MAX_KEY_LENGTH ? key : undefined;
  },
};
