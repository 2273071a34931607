import type { ASTNode } from '@marcbachmann/cel-js';
import { ValueError } from '../error.ts';
import { spend, spendOn } from './cost.ts';
import { overrideFor } from './functions.ts';

type Hook = (first: unknown, second: unknown, third: unknown, fourth?: unknown) => unknown;

/**
 * cel-js 8 can neither count cost nor replace a built-in, so this file, and no other, reaches into
 * its type-checked nodes. The tests of cost, RE2 and time zones fail if an upgrade moves these.
 */
interface Internals {
  /** Applies an operator to (left, right), or a function to (operands). */
  handle: Hook;
  meta: {
    evaluate: Hook;
    /** `has` and `cel.bind`. */
    macro?: { evaluate: Hook };
    /** The loop that a macro expands to, or a constant's value. */
    alternate?: Internals & { op: string; args: { step: Internals } };
  };
}

// Making an error records a stack, and `exists`, `all`, `||` and `&&` carry on after one.
const STEPS_PER_ERROR = 100;
const READING_OPERATORS = ['==', '!=', '<', '<=', '>', '>=', '+', 'in'];

/** Makes one type-checked node pay for its work, and swaps in the safe built-ins. */
export function instrument(node: ASTNode): void {
  const internals = node as unknown as Internals;
  const { macro, alternate } = internals.meta;
  meter(macro ?? alternate?.meta ?? internals.meta);
  if (alternate?.op === 'comprehension') meterLoop(alternate);
  if (macro || alternate) return;
  if (node.op === 'call') meterCall(internals, node.args[0], node.args[1][0]);
  else if (node.op === 'rcall') meterCall(internals, node.args[0], node.args[2][0]);
  else if (READING_OPERATORS.includes(node.op)) meterOperator(internals, node.op);
}

function meter(holder: { evaluate: Hook }): void {
  const { evaluate } = holder;
  holder.evaluate = (evaluator, node, context) => {
    spend(1);
    try {
      return evaluate(evaluator, node, context);
    } catch (error) {
      spend(STEPS_PER_ERROR);
      throw error;
    }
  };
}

function meterLoop(loop: Internals & { args: { step: Internals } }): void {
  meter(loop.args.step.meta);
  const { handle } = loop;
  loop.handle = (range, second, third, fourth) => {
    // A map's keys are copied even when the loop stops at the first.
    spend(range instanceof Map ? range.size : 0);
    return handle(range, second, third, fourth);
  };
}

function meterOperator(node: Internals, operator: string): void {
  const { handle } = node;
  node.handle = (left, right, third, fourth) => {
    spendOn(left);
    if (operator !== 'in' || !(right instanceof Map)) spendOn(right);
    return handle(left, right, third, fourth);
  };
}

function meterCall(node: Internals, name: string, argument: ASTNode | undefined): void {
  const { handle } = node;
  const override = locateErrors(argument, () => overrideFor(name, argument));
  node.handle = (first, second, third) => {
    const operands = first as unknown[];
    if (name !== 'size' || typeof operands[0] === 'string') spendOn(operands);
    return override?.(operands) ?? handle(operands, second, third);
  };
}

function locateErrors<T>(node: ASTNode | undefined, compile: () => T): T {
  try {
    return compile();
  } catch (error) {
    throw error instanceof ValueError ? new ValueError(error.message, node?.start) : error;
  }
}
