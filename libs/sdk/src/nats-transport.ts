import { SUBMIT_SUBJECT, type Answers, type Reply } from '@aegis/protocol';
import { connect, jwtAuthenticator, nkeys } from '@nats-io/transport-node';
import { UnavailableError } from './errors.ts';
import type { Transport } from './transport.ts';

/** @param admit Asks capture to let a NATS user in. The user's key is made here and never leaves memory. */
export async function connectNats(
  admit: (user: string) => Promise<Answers['connect']>,
): Promise<Transport> {
  const user = nkeys.createUser();
  const { servers, jwt, inbox_prefix } = await admit(user.getPublicKey());
  const unreachable = (cause: unknown): never => {
    const why = cause instanceof Error ? cause.message : String(cause);
    throw new UnavailableError(
      'unreachable',
      `the cell cannot be reached over NATS at ${servers.join(', ')}: ${why}`,
      { cause },
    );
  };
  const connection = await connect({
    servers,
    authenticator: jwtAuthenticator(jwt, user.getSeed()),
    inboxPrefix: inbox_prefix,
    noAsyncTraces: true,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
  }).catch(unreachable);
  return {
    submit: (envelope, timeout) =>
      connection
        .request(SUBMIT_SUBJECT, Buffer.from(envelope), { timeout })
        .then((reply) => reply.json<Reply>(), unreachable),
    close: () => connection.close(),
  };
}
