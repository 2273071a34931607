import type { Expression } from './cel/expression.ts';
import type { Scope } from './cel/scope.ts';
import { ExpressionError } from './error.ts';
import type { Matcher, ResourcePattern } from './patterns.ts';
import type { Principal, Subject } from './types.ts';

/** The part that rules and limits share: which releases they are about. */
export interface Selector {
  name: string;
  who: Matcher<Principal>;
  actions: Matcher<string> & { all: boolean };
  resources: readonly ResourcePattern[];
  when?: Expression<boolean> | undefined;
}

export function isAbout({ requester, action }: Subject): Matcher<Selector> {
  return (selector) => selector.actions(action) && selector.who(requester);
}

export function whenHolds({ when }: Selector, scope: Scope): boolean {
  return when === undefined || evaluateField('when', when, scope);
}

/** Evaluates an expression, and names its field in any failure. */
export function evaluateField<T>(field: string, expression: Expression<T>, scope: Scope): T {
  try {
    return expression.evaluate(scope);
  } catch (error) {
    throw new ExpressionError(`"${field}" could not be evaluated: ${(error as Error).message}`);
  }
}
