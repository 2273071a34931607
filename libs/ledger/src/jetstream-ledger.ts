import { LedgerDamage, type LedgerMessage } from '@aegis/protocol';
import { headers, type MsgHdrs, type NatsConnection } from '@nats-io/transport-node';
import {
  API_PREFIX,
  callApi,
  JetStreamError,
  NO_MESSAGE_FOUND,
  parseApiReply,
  STREAM,
  STREAM_NOT_FOUND,
  SUBJECT_PREFIX,
  WRONG_LAST_SEQUENCE,
} from './jetstream-api.ts';
import { followStream } from './jetstream-follower.ts';
import type { Ledger, LedgerSink } from './ledger.ts';

const APPEND_TIMEOUT_MS = 2000;

/** One service's view of the stream, through the few subjects that its account imports. */
export class JetStreamLedger implements Ledger {
  constructor(
    private readonly connection: NatsConnection,
    private readonly service: string,
    private readonly unhurried: readonly string[] = [],
  ) {}

  follow(writers: readonly string[] | 'all', sink: LedgerSink, signal: AbortSignal): Promise<void> {
    return followStream({
      connection: this.connection,
      service: this.service,
      unhurried: this.unhurried,
      writers,
      sink,
      signal,
    });
  }

  async append(bytes: Uint8Array, afterSequence: number): Promise<'stored' | 'conflict'> {
    const options = { headers: conditionOf(afterSequence), timeout: APPEND_TIMEOUT_MS };
    try {
      parseApiReply(await this.connection.request(SUBJECT_PREFIX + this.service, bytes, options));
      return 'stored';
    } catch (error) {
      if (error instanceof JetStreamError && error.code === WRONG_LAST_SEQUENCE) return 'conflict';
      throw error;
    }
  }

  offer(bytes: Uint8Array, afterSequence: number): void {
    this.connection.publish(SUBJECT_PREFIX + this.service, bytes, {
      headers: conditionOf(afterSequence),
    });
  }

  async read(sequence: number): Promise<LedgerMessage | undefined> {
    try {
      const { message } = await callApi<{ message: { subject: string; data?: string } }>(
        this.connection,
        `${API_PREFIX}STREAM.MSG.GET.${STREAM}`,
        { seq: sequence },
      );
      const bytes = Buffer.from(message.data ?? '', 'base64');
      return { sequence, writer: message.subject.slice(SUBJECT_PREFIX.length), bytes };
    } catch (error) {
      if (!(error instanceof JetStreamError)) throw error;
      if (error.code === NO_MESSAGE_FOUND) return undefined;
      if (error.code === STREAM_NOT_FOUND)
        throw new LedgerDamage(`the ledger is gone: NATS has no stream ${STREAM}`);
      throw error;
    }
  }
}

function conditionOf(afterSequence: number): MsgHdrs {
  const condition = headers();
  condition.set('Nats-Expected-Last-Subject-Sequence', String(afterSequence));
  return condition;
}
