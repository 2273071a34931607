import { CellError } from '@aegis/cell';
import { AegisError } from '@aegis/sdk';
import type { Context } from './context.ts';
import { CliError, EXIT, type ErrorCode, type ExitCode } from './errors.ts';
import type { Result } from './terminal/output.ts';
import { styled } from './terminal/text.ts';

type Advice = (context: Context) => string;

const readHelp: Advice = ({ command }) => `See: ${`aegis ${command}`.trimEnd()} --help`;
const checkStatus: Advice = ({ suggest }) => `Try again, or look at the cell: ${suggest('status')}`;
const look: Advice = ({ suggest, releaseId }) =>
  `See where it stands: ${suggest(`show ${releaseId}`)}`;
const distrust: Advice = ({ dir }) =>
  `Do not act on this answer. Check that trust.json and connection.json in ${dir} are this cell's.`;
const checkKey: Advice = ({ identity, suggest }) =>
  `Check that ${identity} is registered, and with this key: ${suggest('agent list')}`;

/** For every code, the exit code and what to do next. */
const FAILURES: Record<ErrorCode, [ExitCode, Advice]> = {
  usage: [EXIT.usage, readHelp],
  malformed: [EXIT.usage, readHelp],
  unknown_format: [EXIT.usage, readHelp],
  too_large: [EXIT.usage, () => 'Make it smaller, and try again.'],
  bad_file: [EXIT.usage, () => 'Check the file and its path, and try again.'],
  invalid_policy: [EXIT.usage, () => 'Nothing was applied. Correct the file, and try again.'],
  invalid_settings: [EXIT.usage, () => 'Correct that file, or put back a good copy of it.'],
  not_a_cell: [EXIT.usage, () => 'Choose the folder with --dir or AEGIS_DIR.'],
  not_a_witness: [
    EXIT.usage,
    () => "Name the witness's folder. A new witness needs a new or empty one.",
  ],
  not_found: [EXIT.usage, ({ dir }) => `Check it for a typo, and that ${dir} is the right cell.`],
  sensitive_params: [EXIT.usage, () => 'Send those values as files, with --attach.'],
  secret_in_request: [
    EXIT.usage,
    ({ suggest }) => `Keep the secret in custody, and lease it: ${suggest('secret put NAME')}`,
  ],
  no_model: [
    EXIT.usage,
    ({ suggest, dir }) =>
      `Run ${suggest('down')}, then ${suggest('up --detach')} with both set. For Gemini, Anthropic or a model for each role, write ${dir}/swarm.yaml as docs/swarm.md says.`,
  ],
  no_key: [
    EXIT.usage,
    ({ suggest }) => `Choose another identity with --as, or add one: ${suggest('agent add NAME')}`,
  ],

  unknown_agent: [EXIT.denied, checkKey],
  bad_signature: [EXIT.denied, checkKey],
  wrong_cell: [
    EXIT.denied,
    ({ suggest }) => `Another cell answers at that address. Start this one: ${suggest('up')}`,
  ],
  clock_skew: [EXIT.denied, () => "Set this machine's clock, and try again."],
  revoked: [EXIT.denied, () => 'Revocation is final. Use another identity or key.'],
  replayed: [EXIT.denied, look],
  lease_lost: [EXIT.denied, look],
  forbidden: [EXIT.denied, () => 'Choose an identity that may do this, with --as.'],
  key_reused: [EXIT.denied, () => 'Repeat the first request exactly, or choose a new --key.'],
  conflict: [EXIT.denied, look],
  already_redeemed: [EXIT.denied, look],
  denied: [EXIT.denied, look],
  expired: [EXIT.denied, look],
  cancelled: [EXIT.denied, look],
  no_credential: [EXIT.denied, look],
  invalid_permit: [EXIT.denied, distrust],
  invalid_answer: [EXIT.denied, distrust],
  erased: [EXIT.denied, () => 'Erasure is final. Its hash stays on the ledger.'],
  ledger_shorter: [EXIT.denied, ({ dir }) => `Check the range, and that ${dir} is the right cell.`],
  ledger_damaged: [EXIT.denied, ({ dir }) => `The logs are in ${dir}/logs.`],
  ledger_lost: [EXIT.denied, () => 'Nothing was started.'],
  not_restorable: [EXIT.denied, () => 'Nothing was restored.'],

  pending: [EXIT.pending, look],

  no_cell: [
    EXIT.unavailable,
    ({ suggest }) => `Name its folder with --dir, or start one here: ${suggest('up --detach')}`,
  ],
  unreachable: [EXIT.unavailable, ({ suggest }) => `If it is down: ${suggest('up --detach')}`],
  unavailable: [EXIT.unavailable, checkStatus],
  overloaded: [EXIT.unavailable, checkStatus],
  already_running: [EXIT.unavailable, checkStatus],
  nats_unavailable: [EXIT.unavailable, () => 'Put nats-server 2.14 or later on PATH.'],
  start_failed: [EXIT.unavailable, ({ dir }) => `The logs are in ${dir}/logs.`],
  interrupted: [EXIT.unavailable, ({ suggest }) => `Start it again: ${suggest('up')}`],

  internal: [EXIT.internal, () => 'This is a fault in aegis. Please report it with this output.'],
};

/** Says what went wrong and what to do next, for anything that a command can throw. */
export function failureResult(error: unknown, context: Context): Result {
  const { code, message, extras } = toCliError(error);
  const [exitCode, advise] = FAILURES[code];
  const { hint = advise(context), lines = [], fields } = extras;
  return {
    exitCode: context.command === 'exec' ? EXIT.neverRan : exitCode,
    json: { error: { code, message, hint }, ...fields },
    text: [[styled('red', 'error: '), message], ...lines, hint],
  };
}

export function toCliError(error: unknown): CliError {
  if (error instanceof CliError) return error;
  if (error instanceof AegisError || error instanceof CellError) {
    // A newer cell may refuse with a code that this version does not know.
    const code = Object.hasOwn(FAILURES, error.code) ? error.code : 'invalid_answer';
    return new CliError(code, error.message);
  }
  const { message, path, stack = '' } = error as NodeJS.ErrnoException;
  if (path !== undefined) return new CliError('bad_file', message);
  return new CliError('internal', message, { lines: stack.split('\n').slice(1) });
}
