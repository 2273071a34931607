import type { Json } from '@aegis/evidence';
import type * as z from 'zod';
import { MAX_STEPS } from './cel/cost.ts';
import type { Variables } from './cel/environment.ts';
import { compileExpression } from './cel/expression.ts';
import { CONDITION } from './cel/purposes.ts';
import { toCel } from './cel/scope.ts';
import { ExpressionError } from './error.ts';
import { compiled, scalarText } from './file/fields.ts';

export interface Condition {
  source: string;
  /** True, false, or why it has no value. A timestamp is given in milliseconds. */
  evaluate(values: Readonly<Record<string, Json>>): boolean | string;
}

/** A field that holds a CEL condition over other variables than a policy's, with the same functions and bounds. */
export function condition(variables: Variables): z.ZodType<Condition> {
  return compiled(scalarText(), (source) => {
    const expression = compileExpression(source, CONDITION, variables);
    const named = Object.entries(variables).filter(([name]) => source.includes(name));
    const evaluate: Condition['evaluate'] = (values) => {
      const scope: Record<string, unknown> = {};
      for (const [name, type] of named) {
        const value = values[name] ?? null;
        scope[name] =
          type === 'google.protobuf.Timestamp' ? new Date(value as number) : toCel(value);
      }
      try {
        return expression.evaluate({ ...scope, budget: { stepsLeft: MAX_STEPS } });
      } catch (error) {
        if (error instanceof ExpressionError) return error.message;
        throw error;
      }
    };
    return { source, evaluate };
  });
}
