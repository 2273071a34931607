import { unavailable } from '@aegis/protocol';
import type { Bus } from './bus.ts';
import {
  API_PREFIX,
  callApi,
  JetStreamError,
  NO_MESSAGE_FOUND,
  STREAM,
  SUBJECT_PREFIX,
} from './jetstream-api.ts';

/** Where a writer's last message is in the stream, or 0 if it has written none. */
export async function lastSequenceOf({ connection }: Bus, writer: string): Promise<number> {
  try {
    const { message } = await callApi<{ message: { seq: number } }>(
      connection,
      `${API_PREFIX}STREAM.MSG.GET.${STREAM}`,
      { last_by_subj: SUBJECT_PREFIX + writer },
    );
    return message.seq;
  } catch (error) {
    if (error instanceof JetStreamError && error.code === NO_MESSAGE_FOUND) return 0;
    throw unavailable('the ledger cannot be read');
  }
}
