import { BOUNDS, Refusal, unavailable, type RefusalBody, type Refused } from '@aegis/protocol';
import type { NatsConnection } from '@nats-io/transport-node';
import type { Logger } from 'pino';

/** Request and reply, for all that must stay off the ledger. */
export class Bus {
  constructor(
    readonly connection: NatsConnection,
    private readonly log: Logger,
  ) {}

  /** Answers each request with the handler's JSON text, or with the refusal that it throws. */
  serve(subject: string, handle: (bytes: Uint8Array) => Promise<string>): void {
    this.connection.subscribe(subject, {
      queue: 'replicas',
      callback: (error, message) => {
        if (error) return this.log.error(error, `cannot serve ${subject}`);
        handle(message.data)
          .catch((failure: unknown) => JSON.stringify(refusedBy(failure, this.log)))
          .then((reply) => message.respond(Buffer.from(reply)))
          .catch((failure: unknown) => this.log.error(failure, `cannot reply on ${subject}`));
      },
    });
  }

  /** @throws Refusal: the other service's, or `unavailable` when it does not answer. */
  async call<Output extends object>(
    service: string,
    subject: string,
    input: unknown,
    timeout: number,
  ): Promise<Output> {
    const reply = await this.connection
      .request(subject, Buffer.from(JSON.stringify(input)), { timeout })
      .catch(() => {
        throw unavailable(`${service} does not answer`);
      });
    const output = JSON.parse(reply.string()) as Output | Refused;
    if (!('error' in output)) return output;
    const { code, message, ...details } = output.error satisfies RefusalBody;
    throw new Refusal(code, message, details);
  }
}

/** Anything but a refusal is a fault of ours: it is logged, and the caller learns only that it may retry. */
export function refusedBy(error: unknown, log: Logger): Refused {
  if (error instanceof Refusal) return { error: error.body };
  log.error(error, 'a request failed');
  return { error: unavailable('the cell could not finish the request').body };
}

/** A JSON array that fits in one message. Items that would not fit are replaced by a short stand-in. */
export function fitInMessage<Item>(
  items: readonly Item[],
  standIn: (item: Item) => unknown,
): string {
  const texts = items.map((item) => JSON.stringify(item));
  const whole = `[${texts.join(',')}]`;
  const STAND_IN_BYTES = 192;
  let room = BOUNDS.messageBytes - 1024;
  if (Buffer.byteLength(whole) <= room) return whole;
  room -= items.length * STAND_IN_BYTES;
  const fitted = texts.map((text, index) => {
    const bytes = Buffer.byteLength(text);
    if (bytes > Math.max(room, STAND_IN_BYTES))
      return JSON.stringify(standIn(items[index] as Item));
    room -= bytes;
    return text;
  });
  return `[${fitted.join(',')}]`;
}
