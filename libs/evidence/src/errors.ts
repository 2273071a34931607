export type EvidenceCheck = 'structure' | 'chain' | 'certificate' | 'signature';

/** Evidence that fails a check. Messages never quote the input, which may be secret. */
export class EvidenceError extends Error {
  override readonly name = 'EvidenceError';
  readonly check: EvidenceCheck;
  /** The number that the failing event should have had, where one event is at fault. */
  readonly seqNumber: number | undefined;

  constructor(check: EvidenceCheck, message: string, seqNumber?: number) {
    super(message);
    this.check = check;
    this.seqNumber = seqNumber;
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

/** The same fault, laid at one event's door. Any other error is given back as it is. */
export function atEvent(seqNumber: number, error: unknown): unknown {
  if (error instanceof JsonError) {
    return new EvidenceError('structure', `bad JSON in the event: ${error.message}`, seqNumber);
  }
  if (!(error instanceof EvidenceError)) return error;
  return new EvidenceError(error.check, error.message, seqNumber);
}
