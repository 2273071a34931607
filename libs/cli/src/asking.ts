import { randomHex, releaseId } from '@aegis/evidence';
import type { AegisClient, ReleaseOptions, ReleaseResult, WaitOptions } from '@aegis/sdk';
import type { Context } from './context.ts';
import { CliError, EXIT, type ExitCode } from './errors.ts';
import { writeOutput } from './files.ts';
import { printProgress, type Result } from './terminal/output.ts';
import type { Line } from './terminal/text.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from './views/outcome.ts';

export const QUIET_WAIT_MS = 1000;

export interface WaitFlags {
  /** In seconds. */
  wait?: number;
}

/** Asks the gate. Without a wait, or with 0, the services still get their time; people get none. */
export function ask(
  context: Context,
  client: AegisClient,
  options: ReleaseOptions,
  flags: WaitFlags,
): Promise<ReleaseResult> {
  if (!flags.wait) return client.ask(options);
  const { idempotencyKey = randomHex(16) } = options;
  return announcingWait(
    client.ask({ ...options, idempotencyKey, ...waitOf(flags) }),
    waitNotice(context, client, idempotencyKey, flags.wait),
  );
}

export function waitOf({ wait }: WaitFlags): WaitOptions {
  return { waitMs: wait ? wait * 1000 : undefined };
}

/** An approver needs the id while this process is still waiting. */
export function waitNotice(
  { suggest }: Context,
  client: AegisClient,
  idempotencyKey: string,
  seconds: number,
): string {
  const id = releaseId(client.trust.cell, client.agent, idempotencyKey);
  return `Waiting up to ${seconds} s. To see for what: ${suggest(`show ${id}`)}`;
}

/** As `ask`, for a release that the SDK puts together. */
export function askFor<T>(
  { suggest }: Context,
  flags: WaitFlags,
  send: (options: WaitOptions) => Promise<T>,
): Promise<T> {
  const answer = send(waitOf(flags));
  if (!flags.wait) return answer;
  return announcingWait(
    answer,
    `Waiting up to ${flags.wait} s. To see for what: ${suggest('pending')}`,
  );
}

export async function announcingWait<T>(work: Promise<T>, message: string): Promise<T> {
  const timer = setTimeout(printProgress, QUIET_WAIT_MS, message);
  return work.finally(() => clearTimeout(timer));
}

export interface Delivery {
  permitFile: string | undefined;
  wantsCredential: boolean;
}

/** Hands the caller what it asked to have of a release: the permit in a file, and the credential. */
export function deliver(
  context: Context,
  release: ReleaseResult,
  subject: Line,
  { permitFile, wantsCredential }: Delivery,
): Result {
  const savedPermit = release.permit && permitFile;
  if (savedPermit) savePermit(context, release, savedPermit);
  const credential = wantsCredential ? release.credential : undefined;
  return {
    json: { ...releaseJson(release), permit_file: savedPermit, credential },
    text: [
      ...outcomeLines(release, subject, [
        ['credential', credential],
        ['permit', savedPermit],
      ]),
      ...nextSteps(context, release),
    ],
    exitCode: wantsCredential ? exitCodeWithCredential(release) : exitCodeOf(release),
  };
}

/** A script must not go on without the credential that it needs, unless its action is done. */
function exitCodeWithCredential(release: ReleaseResult): ExitCode {
  const { outcome, credential, lease, report } = release;
  if (outcome !== 'permitted' || credential !== undefined || report?.status === 'done') {
    return exitCodeOf(release);
  }
  return lease?.status === 'pending' ? EXIT.pending : EXIT.denied;
}

export function savePermit(
  { suggest }: Context,
  { id, permit }: ReleaseResult,
  file: string,
): void {
  try {
    writeOutput(file, `${JSON.stringify(permit, null, 2)}\n`);
  } catch (error) {
    throw new CliError('bad_file', (error as CliError).message, {
      hint: `The release is permitted. Fetch its permit again: ${suggest(`wait ${id} --permit FILE`)}`,
      fields: { id, outcome: 'permitted' },
    });
  }
}
