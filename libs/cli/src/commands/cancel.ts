import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { EXIT } from '../errors.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';

export async function cancel(context: Context, id: string): Promise<Result> {
  const release = await withClient(context, (client) => client.cancel(id));
  const json = releaseJson(release);
  if (release.outcome === 'cancelled') {
    return { json, text: [[styled('green', '✓ '), `Release ${id} is cancelled.`]] };
  }
  const why = release.outcome === 'pending' ? 'not cancelled yet' : 'too late to cancel';
  return {
    json,
    text: [...outcomeLines(release, why), ...nextSteps(context, release)],
    exitCode: EXIT.denied,
  };
}
