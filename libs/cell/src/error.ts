export type CellErrorCode =
  /** The folder holds something other than a cell. */
  | 'not_a_cell'
  /** Another process is starting, running or stopping this cell. */
  | 'already_running'
  /** The cell was created earlier, and its ledger is gone. */
  | 'ledger_lost'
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
