export type CellErrorCode =
  /** The folder holds something other than a cell. */
  | 'not_a_cell'
  /** The folder holds no witness, or another than the one that was asked for. */
  | 'not_a_witness'
  /** Another process is starting, running or stopping this cell. */
  | 'already_running'
  /** The cell was created earlier, and its ledger is gone. */
  | 'ledger_lost'
  /** The cell still has a ledger, or the copy does not fit its keys. */
  | 'not_restorable'
  /** No nats-server is installed, and none could be fetched. */
  | 'nats_unavailable'
  /** NATS or a service exited or never became ready. */
  | 'start_failed'
  /** A signal or `stopCell` arrived before the cell was ready. */
  | 'interrupted';

export class CellError extends Error {
  override readonly name = 'CellError';

  constructor(
    readonly code: CellErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function hasErrno(error: unknown, code: string): boolean {
  return (error as NodeJS.ErrnoException).code === code;
}
