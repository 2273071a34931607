/** Why the cell refuses to take a request at all, with the HTTP status that each cause gets. */
export const REFUSAL_STATUS = {
  malformed: 400,
  too_large: 413,
  wrong_cell: 401,
  unknown_agent: 401,
  bad_signature: 401,
  clock_skew: 401,
  revoked: 403,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  key_reused: 409,
  already_redeemed: 409,
  ledger_damaged: 409,
  erased: 410,
  ledger_shorter: 416,
  secret_in_request: 422,
  sensitive_params: 422,
  overloaded: 429,
  no_model: 501,
  unavailable: 503,
} as const;

export type RefusalCode = keyof typeof REFUSAL_STATUS;

export interface RefusalBody {
  code: RefusalCode;
  message: string;
  /** Present when the same request may succeed later. */
  retry_after_ms?: number;
  /** With `sensitive_params`: the parameters to send as attachments instead. */
  params?: string[];
}

export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly body: RefusalBody;

  constructor(
    code: RefusalCode,
    message: string,
    details: Omit<RefusalBody, 'code' | 'message'> = {},
  ) {
    super(message);
    this.body = { code, message, ...details };
  }
}

export function unavailable(why: string): Refusal {
  return new Refusal('unavailable', `${why}; it is safe to retry`, { retry_after_ms: 250 });
}
