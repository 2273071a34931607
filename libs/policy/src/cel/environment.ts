import { Environment } from '@marcbachmann/cel-js';

/** Each variable's CEL type. */
export type Variables = Readonly<Record<string, string>>;

const ARITHMETIC: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
};

const shared = new WeakMap<Variables, Environment>();

export function environment(variables: Variables): Environment {
  const found = shared.get(variables) ?? createEnvironment(variables);
  shared.set(variables, found);
  return found;
}

function createEnvironment(variables: Variables): Environment {
  // The node limit keeps recursion far from the stack's end, which differs between processes.
  const created = new Environment({
    homogeneousAggregateLiterals: false,
    limits: { maxAstNodes: 1500, maxDepth: 50 },
  });
  for (const [name, type] of Object.entries(variables)) created.registerVariable(name, type);

  // JSON has one kind of number: a price is an int at 20 and a double at 19.99. So the two mix.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const asDoubles = (left: unknown, right: unknown): number => apply(Number(left), Number(right));
    created.registerOperator(`int ${operator} double: double`, asDoubles);
    created.registerOperator(`double ${operator} int: double`, asDoubles);
  }
  // cel-js derives `!=` and the mirrored forms from this one.
  return created.registerOperator('int == double', (left, right) => left <= right && left >= right);
}
