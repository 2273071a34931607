import { AegisError, defineLens, opaJudge, webhookJudge, type Judge, type Lens } from '@aegis/sdk';
import { checkName } from '../configuring.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { printAside, printJsonLine, printProgress, wantsJson } from '../terminal/output.ts';
import { subjectLine } from '../views/request.ts';
import { voteLabel } from '../views/timeline.ts';

interface Flags {
  webhook?: string;
  opa?: string;
  timeout?: number;
}

export async function run(context: Context, name: string, flags: Flags): Promise<undefined> {
  checkName(name);
  const lens = lensFrom(name, flags);
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  await lens.run({
    dir: context.dir,
    signal: stop.signal,
    onReady: () => printProgress(`${name} is judging the releases whose tiers list it.`),
    onProblem: ({ message }) => printProgress(message),
    onVerdict: (release, verdict) => {
      const { id, agent, action, resource } = release;
      if (wantsJson) void printJsonLine({ id, agent, action, resource, ...verdict });
      else {
        const reasons = verdict.reasons.join('; ');
        printAside([
          [
            voteLabel(verdict.vote),
            `  ${id}  ${agent}: `,
            subjectLine(release),
            `  ${reasons}`,
          ].flat(),
        ]);
      }
    },
  });
  return undefined;
}

function lensFrom(name: string, { webhook, opa, timeout }: Flags): Lens {
  const options = { token: process.env.AEGIS_LENS_TOKEN?.trim() || undefined };
  const judge = (): Judge => {
    if (webhook !== undefined) return webhookJudge(webhook, options);
    if (opa !== undefined) return opaJudge(opa, options);
    throw new CliError('usage', 'give --webhook URL or --opa URL');
  };
  try {
    const timeoutMs = timeout === undefined ? undefined : Math.round(timeout * 1000);
    return defineLens({ name, judge: judge(), timeoutMs });
  } catch (error) {
    throw error instanceof AegisError ? new CliError('usage', error.message) : error;
  }
}
