import type { Bus } from '@aegis/ledger';
import { unavailable } from '@aegis/protocol';

const GET_MESSAGE = 'ledger.api.STREAM.MSG.GET.LEDGER';
const TIMEOUT_MS = 1000;

/** Where a writer's last message is in the stream, or 0 if it has written none. */
export async function lastSequenceOf({ connection }: Bus, writer: string): Promise<number> {
  const query = JSON.stringify({ last_by_subj: `aegis.ledger.${writer}` });
  const reply = await connection.request(GET_MESSAGE, query, { timeout: TIMEOUT_MS }).catch(() => {
    throw unavailable('history cannot read the ledger');
  });
  return reply.json<{ message?: { seq: number } }>().message?.seq ?? 0;
}
