import type { CellErrorCode } from '@aegis/cell';
import type { AegisErrorCode } from '@aegis/sdk';
import type { Line } from './terminal/text.ts';

export const EXIT = {
  done: 0,
  denied: 1,
  usage: 2,
  pending: 3,
  unavailable: 4,
  /** EX_SOFTWARE in sysexits.h, so that no script takes a fault of ours for a decision. */
  internal: 70,
  /** For `exec`, whose other codes are its command's. */
  neverRan: 125,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export type ErrorCode =
  | AegisErrorCode
  | CellErrorCode
  | 'usage'
  | 'bad_file'
  | 'invalid_policy'
  | 'unknown_format'
  | 'no_cell'
  | 'no_key'
  | 'internal';

export interface ErrorExtras {
  /** What to do next, where the code's usual advice does not fit. */
  hint?: string;
  /** Shown between the message and the hint. */
  lines?: Line[];
  /** Printed beside `error` with --json. */
  fields?: object;
}

export class CliError extends Error {
  override readonly name = 'CliError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly extras: ErrorExtras = {},
  ) {
    super(message);
  }
}
