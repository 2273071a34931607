import type { EventText } from '@aegis/evidence';
import type { LedgerScanner } from '@aegis/ledger';
import {
  checkpointSealing,
  unavailable,
  type Frame,
  type LedgerMessage,
  type RequestOf,
} from '@aegis/protocol';

/** The signer seals one every second. */
const CHECKPOINT_WAIT_MS = 5000;

/** The ledger's messages as they are stored. Nothing is verified here: the reader trusts only the keys. */
export async function* ledgerFrames(
  scanner: LedgerScanner,
  { after = 0, follow = false }: RequestOf<'ledger'>,
): AsyncGenerator<Frame[]> {
  const last = await scanner.lastSequence(after);
  let waitedFromMs: number | undefined;
  // The last message is read even by one who has it, to see whether it is the checkpoint.
  for await (const batch of scanner.scan(Math.max(Math.min(after, last - 1), 0))) {
    const end = follow ? -1 : batch.findIndex((message) => seals(message, last));
    yield (end < 0 ? batch : batch.slice(0, end + 1)).filter(({ sequence }) => sequence > after);
    if (end >= 0) return;
    if (follow || batch.length > 0) continue;
    waitedFromMs ??= performance.now();
    if (performance.now() - waitedFromMs > CHECKPOINT_WAIT_MS)
      throw unavailable(`the AEGIS-key signer has sealed no checkpoint of message ${last} yet`);
  }
}

function seals({ sequence, writer, bytes }: LedgerMessage, last: number): boolean {
  if (sequence < last || writer !== 'signer-aegis') return false;
  const lines = Buffer.from(bytes).toString().split('\n').slice(2);
  const events = lines.map((line): EventText => {
    const space = line.indexOf(' ');
    return { type: line.slice(0, space), payload: line.slice(space + 1) };
  });
  return checkpointSealing(last, sequence, events) !== undefined;
}
