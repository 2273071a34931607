import { toBase64 } from '@aegis/evidence';
import type { StreamMessage } from '@aegis/verifier/export';

/** As it is saved and shown. */
export interface Alarm {
  cause: 'fork' | 'cut';
  detail: string;
  raised_at: string;
  /** The message that did not fit, in base64. */
  offered?: { sequence: number; writer: string; bytes: string } | undefined;
  /** Once the cell's version has been fetched. */
  theirs?: { messages: number; first_difference: number | null; fault?: string | undefined };
}

/** The cell's ledger is not the one that the copy holds. */
export class Divergence extends Error {
  override readonly name = 'Divergence';
  readonly alarm: Alarm;

  constructor(cause: Alarm['cause'], detail: string, message?: StreamMessage) {
    super(detail);
    const offered = message && { ...message, bytes: toBase64(message.bytes) };
    this.alarm = { cause, detail, raised_at: new Date().toISOString(), offered };
  }
}
