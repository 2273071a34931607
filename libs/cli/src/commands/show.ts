import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { nextSteps, releaseJson } from '../views/outcome.ts';
import { timeline } from '../views/timeline.ts';

export async function show(context: Context, id: string): Promise<Result> {
  const release = await withClient(context, (client) => client.show(id));
  return {
    json: releaseJson(release),
    text: [...timeline(release), ...nextSteps(context, release)],
  };
}
