import type { NatsConnection } from '@nats-io/transport-node';
import { Bus } from '../src/index.ts';
import { silentLog } from './parts.ts';

type Callback = (error: null, message: { data: Buffer; respond(reply: Buffer): void }) => void;

/** The real bus, over a connection that hands each request straight to its subscriber. */
export function memoryBus(): Bus {
  const subscribers = new Map<string, Callback>();
  const connection = {
    subscribe: (subject: string, { callback }: { callback: Callback }) =>
      subscribers.set(subject, callback),
    request: (subject: string, data: Buffer) =>
      new Promise((resolve, reject) => {
        const subscriber = subscribers.get(subject);
        if (!subscriber) return reject(new Error('no responders'));
        subscriber(null, { data, respond: (reply) => resolve({ string: () => reply.toString() }) });
      }),
  };
  return new Bus(connection as unknown as NatsConnection, silentLog);
}
