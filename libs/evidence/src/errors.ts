export type EvidenceCheck = 'structure' | 'chain' | 'certificate' | 'signature';

/** Evidence that fails a check. Messages never quote the input, which may be secret. */
export class EvidenceError extends Error {
  override readonly name = 'EvidenceError';
  readonly check: EvidenceCheck;

  constructor(check: EvidenceCheck, message: string) {
    super(message);
    this.check = check;
  }
}

export type JsonErrorCode =
  | 'syntax'
  | 'duplicate_key'
  | 'lone_surrogate'
  | 'unsafe_integer'
  | 'number_overflow'
  | 'too_deep'
  | 'not_canonical'
  | 'not_json';

/** JSON that is malformed, or that two readers could take for different documents. */
export class JsonError extends Error {
  override readonly name = 'JsonError';
  readonly code: JsonErrorCode;

  constructor(code: JsonErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** Runs a JSON operation on a part of some evidence, where a JSON fault is a fault of structure. */
export function asStructure<T>(subject: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new EvidenceError('structure', `${subject}: ${error.message}`);
  }
}
