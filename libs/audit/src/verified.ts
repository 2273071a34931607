import type { LedgerMessage } from '@aegis/protocol';
import type { LedgerVerifier, Reading } from '@aegis/verifier/export';

/** Gives the ledger from its first message, each time that it is called. */
export type ReadLedger = () => AsyncIterable<LedgerMessage> | Iterable<LedgerMessage>;

export interface Entry {
  message: LedgerMessage;
  reading: Reading;
}

/** @throws EvidenceError */
export async function* verified(
  read: ReadLedger,
  verifier: LedgerVerifier,
  onProgress?: (sequence: number) => void,
): AsyncGenerator<Entry, undefined> {
  for await (const message of read()) {
    onProgress?.(message.sequence);
    yield { message, reading: verifier.read(message) };
  }
}
