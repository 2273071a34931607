import {
  BOUNDS,
  callSubject,
  Refusal,
  textOf,
  unavailable,
  type RefusalBody,
  type Refused,
} from '@aegis/protocol';
import type { NatsConnection } from '@nats-io/transport-node';
import type { Logger } from 'pino';
import type { Runtime } from './runtime.ts';

const CALL_TIMEOUT_MS = 2000;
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
        if (error) {
          this.log.error(error, `cannot serve ${subject}`);
          return;
        }
        handle(message.data)
          .catch((failure: unknown) => JSON.stringify(refusedBy(failure, this.log)))
          .then((reply) => message.respond(Buffer.from(reply)))
          .catch((failure: unknown) => this.log.error(failure, `cannot reply on ${subject}`));
      },
    });
  }

  /** Answers another service's call, from a fresh view of the ledger. A string is taken to be JSON already. */
  serveCall(
    runtime: Runtime,
    call: string,
    answer: (input: never) => object | string | Promise<object | string>,
  ): void {
    const { name } = runtime.service;
    this.serve(callSubject(name, call), async (bytes) => {
      const staleness = runtime.staleness();
      if (staleness) throw unavailable(`${name} is not ready: ${staleness}`);
      const output = await answer(JSON.parse(textOf(bytes)) as never);
      return typeof output === 'string' ? output : JSON.stringify(output);
    });
  }

  /**
   * @param input A value to send as JSON, or bytes to pass on as they are.
   * @throws Refusal: the other service's, or `unavailable` when it does not answer.
   */
  async call<Output extends object>(
    service: string,
    call: string,
    input: object,
    timeout = CALL_TIMEOUT_MS,
  ): Promise<Output> {
    const data = input instanceof Uint8Array ? input : Buffer.from(JSON.stringify(input));
    const reply = await this.connection
      .request(callSubject(service, call), data, { timeout })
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

const NO_ROOM = JSON.stringify({
  error: unavailable('the reply had no room for this answer').body,
});

/** The reply to an envelope, from the JSON of each answer. One that does not fit is to be asked for again. */
export function envelopeReply(answers: readonly string[]): string {
  return `{"answers":${fitInMessage(answers, NO_ROOM)}}`;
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
