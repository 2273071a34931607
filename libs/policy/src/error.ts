/** One mistake in a policy file. Lines and columns count from 1. */
export interface Problem {
  line: number;
  column: number;
  message: string;
}

export class PolicyError extends Error {
  override readonly name = 'PolicyError';
  readonly code = 'invalid_policy';
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    super(problems.map(({ line, message }) => `line ${line}: ${message}`).join('\n'));
    this.problems = problems;
  }
}

/** A value that cannot be compiled. The file reader turns it into a `Problem`. */
export class ValueError extends Error {
  /** Where in the value's own text the mistake is. */
  readonly offset: number;

  constructor(message: string, offset = 0) {
    super(message);
    this.offset = offset;
  }
}

/** An expression that has no usable value for one release, which is then refused. */
export class ExpressionError extends Error {}
