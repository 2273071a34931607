import { hostname } from 'node:os';
import { randomHex } from '@aegis/evidence';
import {
  NotPermittedError,
  ReplayedError,
  type AegisClient,
  type HeldLease,
  type ReleaseResult,
} from '@aegis/sdk';
import { QUIET_WAIT_MS, savePermit, waitNotice, waitOf } from '../asking.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { checkWritable } from '../files.ts';
import { runInGroup } from '../process-group.ts';
import { printAside, printProgress, wantsJson, type Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { releaseJson } from '../views/outcome.ts';
import { explainRetry, releaseOptions, type ReleaseFlags } from './release.ts';

interface Flags extends ReleaseFlags {
  credential: string;
  env: string;
  /** In seconds. */
  tether?: number;
}

export async function exec(
  context: Context,
  action: string,
  resource: string,
  command: string[],
  flags: Flags,
): Promise<Result> {
  const { credential, key: idempotencyKey = randomHex(16), permit, wait } = flags;
  if (command[0] === '') throw new CliError('usage', 'the command is empty');
  const request = await releaseOptions(action, resource, flags);
  if (permit) checkWritable(permit);
  const tether = {
    ttlMs: flags.tether && Math.round(flags.tether * 1000),
    instance: `${hostname()}:${process.pid}`,
  };
  const options = { ...request, ...waitOf(flags), credential, idempotencyKey, tether };

  return withClient(context, async (client) => {
    const notice = wait
      ? setTimeout(printProgress, QUIET_WAIT_MS, waitNotice(context, client, idempotencyKey, wait))
      : undefined;
    try {
      return await client.withLease(options, (lease) => {
        clearTimeout(notice);
        if (permit) savePermit(context, lease.release, permit);
        return run(command, flags.env, lease);
      });
    } catch (error) {
      clearTimeout(notice);
      if (error instanceof NotPermittedError || error instanceof ReplayedError)
        throw await notRun(context, client, error);
      return explainRetry(error);
    }
  });
}

async function run(command: string[], variable: string, lease: HeldLease): Promise<Result> {
  const { release, credential, signal, reportAs } = lease;
  // Node's own complaint would quote the secret.
  if (credential.includes('\0'))
    throw new CliError('usage', 'the secret has a NUL, which no environment variable can hold');
  let lost: string | undefined;
  signal.addEventListener('abort', () => {
    lost = (signal.reason as Error).message;
    printAside([[styled('red', 'aegis: '), `stopping the command: ${lost}`]]);
  });
  const exitCode = await runInGroup(command, {
    env: { ...process.env, [variable]: credential },
    stdout: wantsJson ? process.stderr : process.stdout,
    signal,
  });
  reportAs(
    exitCode === 0 && !lost ? 'done' : 'failed',
    `exit code ${exitCode}${lost ? `, stopped because ${lost}` : ''}`,
  );
  return {
    json: {
      ...releaseJson({ ...release, lease: undefined }),
      ran: true,
      exit_code: exitCode,
      lease_lost: lost,
    },
    text: [],
    exitCode,
  };
}

async function notRun(
  { suggest }: Context,
  client: AegisClient,
  { code, message, release }: NotPermittedError | ReplayedError,
): Promise<CliError> {
  const last = await withdraw(client, release);
  return new CliError(code, `the command was not run: ${message}`, {
    hint:
      release.outcome === 'pending' && last.outcome === 'cancelled'
        ? 'The release is now cancelled. To give people time to decide, add --wait SECONDS.'
        : `See where it stands: ${suggest(`show ${release.id}`)}`,
    fields: { ...releaseJson(last), ran: false },
  });
}

/** Nobody would be left to act on it. A replayed release is another process's, which may still be waiting. */
async function withdraw(client: AegisClient, release: ReleaseResult): Promise<ReleaseResult> {
  if (release.outcome !== 'pending' || release.replayed) return release;
  return client.cancel(release.id).catch(() => release);
}
