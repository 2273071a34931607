import { existsSync } from 'node:fs';
import { cellPaths, type CellPaths } from '@aegis/cell';
import { connect, type AegisClient } from '@aegis/sdk';
import type { Context } from './context.ts';
import { CliError } from './errors.ts';

const UNREACHABLE_AFTER_MS = 3000;

/** Runs `use` with a client for the context's identity, and closes it. */
export async function withClient<T>(
  context: Context,
  use: (client: AegisClient) => Promise<T>,
): Promise<T> {
  const { dir, identity } = context;
  const keyFile = existingCell(context).keyFile(identity);
  if (!existsSync(keyFile)) {
    throw new CliError('no_key', `unknown agent or operator ${identity}: there is no ${keyFile}`);
  }
  // HTTP needs no handshake, and spares loading the NATS client.
  const client = await connect({
    dir,
    agent: identity,
    transport: 'http',
    timeoutMs: UNREACHABLE_AFTER_MS,
  });
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}

export function existingCell({ dir }: Context): CellPaths {
  const paths = cellPaths(dir);
  if (existsSync(paths.connectionFile)) return paths;
  throw new CliError('no_cell', `there is no cell in ${paths.dir}`);
}
