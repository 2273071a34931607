import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import {
  callerToken,
  Gate,
  GatewayError,
  loadHttpFront,
  Redactor,
  serveStdio,
  type Log,
  type Mapping,
} from '@aegis/gateway';
import { LeaseLostError, NotPermittedError, readProfile, type AegisClient } from '@aegis/sdk';
import { waitOf } from '../asking.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { mappingOf, serverOf, usageProblem, type Flags } from '../mcp-flags.ts';
import { printAside, printResult, type Result } from '../terminal/output.ts';
import { stopSignal } from '../stop-signal.ts';

interface Setting {
  context: Context;
  command: string[];
  flags: Flags;
  mapping: Mapping;
  /** The gateway's own identity comes first. */
  clients: Map<string, AegisClient>;
}

export async function mcp(context: Context, command: string[], flags: Flags): Promise<undefined> {
  const problem = usageProblem(command, flags);
  if (problem) throw new CliError('usage', problem);
  const mapping = await mappingOf(flags);
  const stopped = stopSignal();
  await withClients(context, [context.identity, ...(flags.caller ?? [])], async (clients) => {
    const setting = { context, command, flags, mapping, clients };
    const client = clients.get(context.identity) as AegisClient;
    const { credential, resource, tether } = flags;
    if (credential === undefined) return serve(setting, undefined, stopped);
    const instance = `${hostname()}:${process.pid}`;
    const options = { action: 'serve', resource, credential, ...waitOf(flags) };
    const ttlMs = tether && Math.round(tether * 1000);
    try {
      await client.withLease({ ...options, tether: { ttlMs, instance } }, (lease) =>
        serve(setting, lease.credential, AbortSignal.any([stopped, lease.signal])),
      );
    } catch (error) {
      if (!(error instanceof NotPermittedError)) throw error;
      throw new CliError(error.code, `the server was not started: ${error.message}`, {
        hint: `The policy must allow serve on ${resource} with ${credential}. To give people time to decide, add --wait SECONDS.`,
      });
    }
  });
}

export async function token(
  context: Context,
  { resource }: Pick<Flags, 'resource'>,
): Promise<Result> {
  const { agent, key } = await withClient(context, () =>
    readProfile(context.dir, context.identity),
  );
  const value = callerToken(key, resource);
  return { json: { agent, resource, token: value }, text: [value] };
}

async function serve(
  setting: Setting,
  secret: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { context, command, flags, mapping, clients } = setting;
  setMaxListeners(0, signal);
  const redactor = new Redactor(secret);
  const log: Log = (line) => printAside([redactor.text(line)]);
  const shared = {
    mapping,
    redactor,
    log,
    openServer: await serverOf(command, flags, secret, signal, log),
  };
  const callers = await Promise.all(
    [...new Set(flags.caller ?? [context.identity])].map(async (name) => {
      const client = clients.get(name) as AegisClient;
      return {
        token: callerToken((await readProfile(context.dir, name)).key, mapping.prefix),
        parts: { ...shared, gate: new Gate(client, log) },
        admit: () => client.pending(),
      };
    }),
  );
  try {
    if (flags.listen) {
      const { serveHttp } = await loadHttpFront();
      const onListening = (url: string): void =>
        printResult({ json: { url }, text: [`Serving MCP at ${url}`] });
      await serveHttp({
        ...flags.listen,
        origins: flags.origin ?? [],
        callers,
        signal,
        onListening,
      });
    } else for (const { parts } of callers) await serveStdio(parts, process.stdin, process.stdout);
  } catch (error) {
    if (!signal.aborted) throw explained(error);
  } finally {
    await Promise.all(callers.map(({ parts }) => parts.gate.close()));
  }
  if (signal.reason instanceof LeaseLostError) {
    throw new CliError('lease_lost', `the server was stopped: ${signal.reason.message}`, {
      hint: `See why: ${context.suggest('leases --all')}`,
    });
  }
}

function explained(error: unknown): unknown {
  if (error instanceof GatewayError)
    return new CliError('start_failed', error.message, {
      hint: 'Check that the server runs by itself.',
    });
  const { syscall, message } = error as NodeJS.ErrnoException;
  return syscall
    ? new CliError('usage', message, { hint: 'Choose another address for --listen.' })
    : error;
}

function withClients(
  context: Context,
  [identity, ...others]: string[],
  use: (clients: Map<string, AegisClient>) => Promise<void>,
  clients = new Map<string, AegisClient>(),
): Promise<void> {
  if (identity === undefined) return use(clients);
  return withClient({ ...context, identity }, (client) =>
    withClients(context, others, use, clients.set(identity, client)),
  );
}
