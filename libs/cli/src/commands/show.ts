import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { nextSteps, releaseJson } from '../views/outcome.ts';
import { timeline } from '../views/timeline.ts';

export async function show(context: Context, id: string): Promise<Result> {
  const [release, statements] = await withClient(context, (client) =>
    Promise.all([client.show(id), client.evidence.statements(id)]),
  );
  return {
    json: { ...releaseJson(release), statements },
    text: [...timeline(release, statements), ...nextSteps(context, release)],
  };
}
