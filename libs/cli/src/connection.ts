import { connect, type AegisClient } from '@aegis/sdk';
import type { Context } from './context.ts';
import { CliError } from './errors.ts';

const UNREACHABLE_AFTER_MS = 3000;

/** Runs `use` with a client for the context's identity, and closes it. */
export async function withClient<T>(
  context: Context,
  use: (client: AegisClient) => Promise<T>,
): Promise<T> {
  // HTTP needs no handshake, and spares loading the NATS client.
  const client = await connect({
    dir: context.dir,
    agent: context.identity,
    transport: 'http',
    timeoutMs: UNREACHABLE_AFTER_MS,
  }).catch((error: unknown) => {
    throw missingFile(context, error) ?? error;
  });
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}

export function noCell({ dir }: Context): CliError {
  return new CliError('no_cell', `there is no cell in ${dir}`);
}

/** The SDK has one code for a missing cell and a missing key, and they have different exit codes. */
function missingFile(context: Context, error: unknown): CliError | undefined {
  const { message, cause } = error as { message: string; cause?: NodeJS.ErrnoException };
  if (cause?.code !== 'ENOENT') return undefined;
  return cause.path?.endsWith('.key') ? new CliError('no_key', message) : noCell(context);
}
