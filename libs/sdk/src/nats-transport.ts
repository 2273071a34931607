import { HEARTBEAT_SUBJECT, SUBMIT_SUBJECT, type Answers, type Reply } from '@aegis/protocol';
import {
  connect,
  jwtAuthenticator,
  nkeys,
  type Msg,
  type NatsConnection,
} from '@nats-io/transport-node';
import { UnavailableError } from './errors.ts';
import type { Route, Transport } from './transport.ts';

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
  return new NatsTransport(connection, `${inbox_prefix}.`, unreachable);
}

/** Matches replies itself: the client's own `request` builds an error with a stack trace for each. */
class NatsTransport implements Transport {
  private readonly awaited = new Map<string, (reply: Msg | string) => void>();
  private sent = 0;

  constructor(
    private readonly connection: NatsConnection,
    private readonly inbox: string,
    private readonly unreachable: (cause: unknown) => never,
  ) {
    connection.subscribe(`${inbox}*`, {
      callback: (error, reply) => {
        if (!error) this.awaited.get(reply.subject)?.(reply);
      },
    });
    void this.watchConnection();
  }

  async submit(envelope: string, timeoutMs: number, route: Route): Promise<Reply> {
    const subject = this.inbox + (this.sent++).toString(36);
    let timer: NodeJS.Timeout | undefined;
    try {
      const reply = await new Promise<Msg | string>((resolve) => {
        this.awaited.set(subject, resolve);
        timer = setTimeout(resolve, timeoutMs, `no reply in ${timeoutMs} ms`);
        this.connection.publish(
          route === 'submit' ? SUBMIT_SUBJECT : HEARTBEAT_SUBJECT,
          Buffer.from(envelope),
          { reply: subject },
        );
      });
      if (typeof reply === 'string') throw new Error(reply);
      if (reply.data.length === 0)
        throw new Error(`${route === 'submit' ? 'capture' : 'the watchdog'} is not running`);
      return reply.json<Reply>();
    } catch (error) {
      return this.unreachable(error);
    } finally {
      clearTimeout(timer);
      this.awaited.delete(subject);
    }
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  /** A reply that was on its way is lost with the connection, so its caller may as well retry now. */
  private async watchConnection(): Promise<void> {
    for await (const { type } of this.connection.status()) {
      if (type !== 'reconnect' && type !== 'close') continue;
      for (const settle of this.awaited.values()) settle('the connection was lost');
    }
  }
}
