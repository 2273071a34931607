import { setTimeout as sleep } from 'node:timers/promises';
import type { LedgerMessage } from '@aegis/protocol';
import { createInbox, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { API_PREFIX, callApi, JetStreamError, STREAM, SUBJECT_PREFIX } from './jetstream-api.ts';
import type { LedgerSink } from './ledger.ts';

const NANOS_PER_MS = 1e6;
const PULL_EXPIRY_MS = 1000;
/** A live server ends every pull within its expiry, so this much silence means that the consumer is lost. */
const SILENCE_MS = 3000;
const RETRY_MS = 200;
const UNHURRIED_WAIT_MS = 100;
// With max_bytes set, the server ends even a full batch with a status, so there is nothing to count.
const PULL = JSON.stringify({
  batch: 1000,
  max_bytes: 8 << 20,
  expires: PULL_EXPIRY_MS * NANOS_PER_MS,
});

export interface Following {
  connection: NatsConnection;
  service: string;
  writers: readonly string[] | 'all';
  /** Writers whose messages may wait a little for another's. */
  unhurried: readonly string[];
  sink: LedgerSink;
  signal: AbortSignal;
}

/**
 * Reads through a consumer that it makes anew, at the reader's own cursor, whenever anything is amiss.
 * The client's ordered consumers can stall for minutes after their server dies.
 */
export async function followStream(following: Following): Promise<void> {
  const { service, sink, signal } = following;
  // Two names in turn, because the last consumer may live on a server that no longer answers.
  for (let turn = 0; !signal.aborted; turn++) {
    const consumer = `${service}-${turn % 2 === 0 ? 'a' : 'b'}`;
    try {
      const pending = await createConsumer(following, consumer, await sink.resume());
      if (pending === 0) sink.caughtUp();
      await pull(following, consumer);
    } catch (error) {
      sink.interrupted(error);
      await sleep(RETRY_MS);
    }
  }
}

async function createConsumer(
  { connection, writers }: Following,
  consumer: string,
  cursor: number,
): Promise<number> {
  await callApi(connection, `${API_PREFIX}CONSUMER.DELETE.${STREAM}.${consumer}`).catch(
    (error: unknown) => {
      if (!(error instanceof JetStreamError)) throw error;
    },
  );
  const { num_pending } = await callApi<{ num_pending: number }>(
    connection,
    `${API_PREFIX}CONSUMER.CREATE.${STREAM}.${consumer}`,
    {
      stream_name: STREAM,
      config: {
        deliver_policy: 'by_start_sequence',
        opt_start_seq: cursor + 1,
        ack_policy: 'none',
        filter_subjects:
          writers === 'all' ? undefined : writers.map((writer) => SUBJECT_PREFIX + writer),
        mem_storage: true,
        num_replicas: 1,
        inactive_threshold: 30_000 * NANOS_PER_MS,
      },
    },
  );
  return num_pending;
}

/** Resolves when the signal aborts, and rejects when the consumer can no longer be trusted. */
function pull({ connection, unhurried, sink, signal }: Following, consumer: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const inbox = createInbox();
    let delivered = 0;
    let held: [message: LedgerMessage, isLast: boolean][] = [];
    let holding: NodeJS.Timeout | undefined;

    // Several blocks in one go cost a busy machine much less than each by itself.
    const release = (): void => {
      const messages = held;
      held = [];
      clearTimeout(holding);
      holding = undefined;
      for (const [message, isLast] of messages) {
        sink.message(message);
        if (isLast) sink.caughtUp();
      }
    };

    const requestMore = (): void => {
      connection.publish(`${API_PREFIX}CONSUMER.MSG.NEXT.${STREAM}.${consumer}`, PULL, {
        reply: inbox,
      });
    };
    const finish = (error?: Error): void => {
      clearTimeout(silence);
      clearTimeout(holding);
      subscription.unsubscribe();
      signal.removeEventListener('abort', stop);
      if (error) reject(error);
      else resolve();
    };
    const stop = (): void => finish();

    const take = (message: Msg): void => {
      silence.refresh();
      if (!message.reply) {
        const { code = 0, description = '' } = message.headers ?? {};
        const expired = code === 408;
        if (!expired && !/Exceeds MaxBytes|Batch Completed/.test(description)) {
          throw new Error(`the consumer ended: ${code} ${description}`);
        }
        release();
        if (expired) sink.caughtUp();
        requestMore();
        return;
      }
      // $JS.ACK.….<stream sequence>.<consumer sequence>.<time>.<pending>
      const [sequence = 0, ordinal, , pending] = message.reply.split('.').slice(-4).map(Number);
      if (ordinal !== ++delivered) throw new Error('a delivery was lost');
      const writer = message.subject.slice(SUBJECT_PREFIX.length);
      held.push([{ sequence, writer, bytes: message.data }, pending === 0]);
      if (unhurried.includes(writer)) holding ??= setTimeout(release, UNHURRIED_WAIT_MS);
      else release();
    };

    const silence = setTimeout(() => finish(new Error('NATS does not answer')), SILENCE_MS);
    const subscription = connection.subscribe(inbox, {
      callback: (error, message) => {
        try {
          if (error) throw error;
          take(message);
        } catch (failure) {
          finish(failure as Error);
        }
      },
    });
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    else requestMore();
  });
}
