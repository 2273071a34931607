import { lookUp } from '../cases.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { caseHeading, caseSteps, conclusionLines, stageLines } from '../views/case.ts';
import { nextSteps, releaseJson } from '../views/outcome.ts';
import { timeline } from '../views/timeline.ts';

export function show(context: Context, id: string): Promise<Result> {
  return withClient(context, async (client) => {
    const { release, view } = await lookUp(client, id);
    if (!release) {
      const text = [...caseHeading(view), '', ...stageLines(view), '', ...conclusionLines(view)];
      return { json: view, text: [...text, ...caseSteps(context, view)] };
    }
    const statements = await client.evidence.statements(id);
    const isWaitingPlan = view?.kind === 'incident' && release.outcome === 'pending';
    return {
      json: { ...releaseJson(release), statements, case: view },
      text: [
        ...timeline(release, statements, view),
        ...(isWaitingPlan ? caseSteps(context, view) : nextSteps(context, release)),
      ],
    };
  });
}
