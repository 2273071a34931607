import { BOUNDS, Refusal, unavailable, type RefusalBody, type Refused } from '@aegis/protocol';
import type { NatsConnection } from '@nats-io/transport-node';
import type { Logger } from 'pino';

const MESSAGE_OVERHEAD_BYTES = 1024;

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

/** Joins JSON texts into an array that fits in one message, with the stand-in for each that would not. */
export function fitInMessage(texts: readonly string[], standIn: string): string {
  const whole = `[${texts.join(',')}]`;
  let room = BOUNDS.messageBytes - MESSAGE_OVERHEAD_BYTES;
  if (Buffer.byteLength(whole) <= room) return whole;
  room -= texts.length * (standIn.length + 1);
  const fitted = texts.map((text) => {
    const extraBytes = Buffer.byteLength(text) - standIn.length;
    if (extraBytes > room) return standIn;
    room -= extraBytes;
    return text;
  });
  return `[${fitted.join(',')}]`;
}
