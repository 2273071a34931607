import type { ASTNode, ParseError, ParseResult } from '@marcbachmann/cel-js';
import { ExpressionError, ValueError } from '../error.ts';
import { unknownWord } from '../text.ts';
import { withBudget } from './cost.ts';
import { environment, type Variables } from './environment.ts';
import { instrument } from './instrument.ts';
import { VARIABLE_TYPES, type Scope } from './scope.ts';

export interface Expression<T> {
  /** The top-level params that it names. */
  params: readonly string[];
  /** Throws an `ExpressionError` rather than give anything but a `T`. */
  evaluate(scope: Pick<Scope, 'budget'>): T;
}

/** What an expression is for: the CEL types it may have, and how to read its value. */
export interface Purpose<T> {
  wanted: string;
  types: readonly string[];
  read(value: unknown): T | undefined;
}

export function compileExpression<T>(
  source: string,
  purpose: Purpose<T>,
  variables: Variables = VARIABLE_TYPES,
): Expression<T> {
  const program = parseAndCheck(source, purpose, variables);
  const nodes = nodesOf(program.ast);
  nodes.forEach(instrument);
  return {
    params: nodes.flatMap(paramNamedBy),
    evaluate(scope) {
      const value = purpose.read(run(program, scope));
      if (value === undefined) throw new ExpressionError(`it must give ${purpose.wanted}`);
      return value;
    },
  };
}

function parseAndCheck(
  source: string,
  { wanted, types }: Purpose<unknown>,
  variables: Variables,
): ParseResult {
  let program: ParseResult;
  try {
    program = environment(variables).parse(source);
  } catch (error) {
    throw explain(source, variables, error as Error);
  }
  const { type = 'dyn', error } = program.check();
  if (error) throw explain(source, variables, error);
  if (type !== 'dyn' && !types.includes(type)) {
    throw new ValueError(`the expression must give ${wanted}, but its type is ${type}`);
  }
  return program;
}

function explain(
  source: string,
  variables: Variables,
  error: Error & Partial<Pick<ParseError, 'code' | 'range'>>,
): ValueError {
  const { start = 0, end } = error.range ?? {};
  if (error.code === 'unknown_variable') {
    const name = source.slice(start, end);
    return new ValueError(unknownWord('variable', name, Object.keys(variables)), start);
  }
  const hint = /[‘’“”„]/.test(source.charAt(start)) ? `; use straight quotes (' or ")` : '';
  return new ValueError(`invalid CEL: ${summaryOf(error)}${hint}`, start);
}

function run(program: ParseResult, scope: Pick<Scope, 'budget'>): unknown {
  try {
    return withBudget(scope.budget, () => program(scope));
  } catch (error) {
    throw new ExpressionError(summaryOf(error as Error));
  }
}

/** The errors of cel-js keep a one-line `summary` beside a message that draws the source. */
function summaryOf(error: Error & { summary?: string }): string {
  return error.summary ?? error.message;
}

function nodesOf(part: unknown): ASTNode[] {
  if (Array.isArray(part)) return part.flatMap(nodesOf);
  if (typeof part !== 'object' || part === null || !('op' in part)) return [];
  const node = part as ASTNode;
  return [node, ...nodesOf(node.args)];
}

function paramNamedBy(node: ASTNode): string[] {
  if (node.op !== '.' && node.op !== '[]') return [];
  const [owner, key] = node.args;
  if (owner.op !== 'id' || owner.args !== 'params') return [];
  if (typeof key === 'string') return [key];
  return key.op === 'value' && typeof key.args === 'string' ? [key.args] : [];
}
