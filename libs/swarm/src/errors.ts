export type SwarmErrorCode = 'no_model' | 'invalid_settings' | 'bad_subject' | 'bad_cases';

export class SwarmError extends Error {
  override readonly name = 'SwarmError';

  constructor(
    readonly code: SwarmErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node's fetch says only "fetch failed", and keeps the reason in the cause.
  return error.message === 'fetch failed' ? messageOf(error.cause) : error.message;
}
