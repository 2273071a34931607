import { toHex } from './encoding.ts';

const POOL_BYTES = 4096;
let pool: Uint8Array | undefined;
let usedBytes = 0;

export function randomHex(bytes: number): string {
  return toHex(randomBytes(bytes));
}

/** Hands out each part of a pool once: a call to the system's generator costs microseconds. */
export function randomBytes(length: number): Uint8Array {
  if (!Number.isInteger(length) || length < 0) {
    throw new RangeError('the number of random bytes must be a whole number');
  }
  if (pool === undefined || usedBytes + length > pool.length) {
    pool = crypto.getRandomValues(new Uint8Array(Math.max(POOL_BYTES, length)));
    usedBytes = 0;
  }
  usedBytes += length;
  return pool.subarray(usedBytes - length, usedBytes);
}
