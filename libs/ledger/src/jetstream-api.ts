import type { Msg, NatsConnection } from '@nats-io/transport-node';

export const STREAM = 'LEDGER';
export const SUBJECT_PREFIX = 'aegis.ledger.';
/** Where a service's account imports the parts of `$JS.API.` that it may call. */
export const API_PREFIX = 'ledger.api.';

const API_TIMEOUT_MS = 2000;

// From the server's errors.json.
export const NO_MESSAGE_FOUND = 10_037;
export const STREAM_NOT_FOUND = 10_059;
export const WRONG_LAST_SEQUENCE = 10_071;

export class JetStreamError extends Error {
  override readonly name = 'JetStreamError';

  constructor(
    readonly code: number,
    description: string,
  ) {
    super(`JetStream error ${code}: ${description}`);
  }
}

export async function callApi<Reply>(
  connection: NatsConnection,
  subject: string,
  body?: object,
): Promise<Reply> {
  const data = body && JSON.stringify(body);
  return parseApiReply(
    await connection.request(subject, data, { timeout: API_TIMEOUT_MS }),
  ) as Reply;
}

export function parseApiReply(message: Msg): unknown {
  const reply = message.json<{ error?: { err_code: number; description: string } }>();
  if (reply.error) throw new JetStreamError(reply.error.err_code, reply.error.description);
  return reply;
}
