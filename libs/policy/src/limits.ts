import { toMillionths } from './amount.ts';
import type { Expression } from './cel/expression.ts';
import { scopesOf, type Scope } from './cel/scope.ts';
import type { ChangeWindow } from './change-window.ts';
import { ExpressionError } from './error.ts';
import type { ResourceIndex } from './resource-index.ts';
import { evaluateField, isAbout, whenHolds, type Selector } from './selector.ts';
import { addRefusal, quote } from './text.ts';
import type { Charge, LimitDemands, Subject } from './types.ts';

export interface Limit extends Selector {
  per?: Expression<string> | undefined;
  sum?: Expression<bigint> | undefined;
  /** `max` and `window` come together, in millionths and milliseconds. */
  max?: bigint | undefined;
  window?: number | undefined;
  during?: ChangeWindow | undefined;
}

export function limitsFor(index: ResourceIndex<Limit>, subject: Subject): LimitDemands {
  const demands: LimitDemands = { charges: [], refusals: [], untilMs: undefined };
  const charges = new Map<string, Charge>();
  for (const scope of scopesOf(subject)) {
    for (const limit of index.matching(scope.resource, isAbout(subject))) {
      try {
        if (!whenHolds(limit, scope)) continue;
        applyChangeWindow(demands, limit, subject.timeMs);
        applyBudget(charges, limit, scope);
      } catch (error) {
        if (!(error instanceof ExpressionError)) throw error;
        addRefusal(demands.refusals, `limit ${quote(limit.name)}: ${error.message}`);
      }
    }
    if (scope.budget.stepsLeft < 0) break;
  }
  demands.charges = [...charges.values()];
  return demands;
}

function applyChangeWindow(demands: LimitDemands, { name, during }: Limit, timeMs: number): void {
  const state = during?.(timeMs);
  if (state?.open === false) {
    const opens = state.untilMs && `; it next opens at ${new Date(state.untilMs).toISOString()}`;
    addRefusal(demands.refusals, `limit ${quote(name)}: outside the change window${opens ?? ''}`);
  } else if (state?.untilMs !== undefined) {
    demands.untilMs = Math.min(demands.untilMs ?? Infinity, state.untilMs);
  }
}

/**
 * A release is charged once for each budget, however many of its names match. Where `per` or `sum`
 * differ by name, each key pays its largest amount, so a decoy name hides nothing.
 */
function applyBudget(charges: Map<string, Charge>, limit: Limit, scope: Scope): void {
  const { name, per, sum, max, window: windowMs } = limit;
  if (max === undefined || windowMs === undefined) return;
  const key = per ? evaluateField('per', per, scope) : '';
  const amount = sum ? evaluateField('sum', sum, scope) : toMillionths(1n);
  const budget = `${name}\n${key}`;
  if (amount > (charges.get(budget)?.amount ?? -1n)) {
    charges.set(budget, { limit: name, key, amount, max, windowMs });
  }
}
