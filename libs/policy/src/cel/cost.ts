import { ExpressionError } from '../error.ts';

/** Work is counted in steps, never in time, so that every service reaches the same answer. */
export const MAX_STEPS = 1_000_000;
export const CHARACTERS_PER_STEP = 16;

export interface Budget {
  stepsLeft: number;
}

// cel-js hands no state of ours to the functions it calls. Evaluation is synchronous, so one will do.
let current: Budget = { stepsLeft: 0 };
let exhausted: ExpressionError | undefined;

export function withBudget(budget: Budget, evaluate: () => unknown): unknown {
  current = budget;
  try {
    return evaluate();
  } finally {
    // `||` and `exists` can swallow or replace an error, and running out must never be hidden.
    spend(0);
  }
}

export function spend(steps: number): void {
  current.stepsLeft -= steps;
  if (current.stepsLeft >= 0) return;
  // Made once: a loop that swallows errors meets this one for each element it has left.
  throw (exhausted ??= new ExpressionError(`it takes more than ${MAX_STEPS} steps to evaluate`));
}

/** Pays for reading the whole of a value. */
export function spendOn(value: unknown): void {
  if (typeof value === 'string' || value instanceof Uint8Array) {
    spend(value.length / CHARACTERS_PER_STEP);
  } else if (typeof value === 'object' && value !== null) {
    const members = value instanceof Map || Array.isArray(value) ? value : Object.values(value);
    for (const member of members) {
      spend(1);
      spendOn(member);
    }
  }
}
