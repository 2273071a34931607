export type AuditErrorCode =
  'empty_range' | 'unknown_release' | 'shared_envelope' | 'wrong_report' | 'wrong_bundle';

/** What was asked for cannot be done. It says nothing against the evidence. */
export class AuditError extends Error {
  override readonly name = 'AuditError';

  constructor(
    readonly code: AuditErrorCode,
    message: string,
  ) {
    super(message);
  }
}
