import { isWithSwarm } from '@aegis/sdk';
import { incidentFrom, MAX_IMAGE_BYTES, SwarmError, type Circumstances } from '@aegis/swarm';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError, EXIT } from '../errors.ts';
import { nameOf, readBytes } from '../input.ts';
import { printAside, type Result } from '../terminal/output.ts';
import { caseHeading, caseSteps, conclusionLines, stageLines } from '../views/case.ts';

interface Flags extends Circumstances {
  key?: string;
  wait: number;
}

export async function assess(context: Context, file: string, flags: Flags): Promise<Result> {
  const { place, time, latitude, longitude, key, wait } = flags;
  const circumstances = { place, time, latitude, longitude };
  const content = await readBytes(file, MAX_IMAGE_BYTES);
  try {
    incidentFrom(content, circumstances);
  } catch (error) {
    if (!(error instanceof SwarmError)) throw error;
    throw new CliError('usage', `${nameOf(file)} cannot be assessed: ${error.message}`);
  }
  const view = await withClient(context, async ({ cases }) => {
    let latest = await cases.report(content, { ...circumstances, idempotencyKey: key });
    printAside([...caseHeading(latest), '']);
    let shown = 0;
    for await (latest of cases.follow(latest.id, { waitMs: wait * 1000 })) {
      printAside(stageLines(latest, shown));
      shown = latest.stages.length;
    }
    return latest;
  });
  const isPending = isWithSwarm(view);
  return {
    json: view,
    text: [
      '',
      ...conclusionLines(view),
      ...(isPending
        ? ['', `To look again: ${context.suggest(`show ${view.id}`)}`]
        : caseSteps(context, view)),
    ],
    exitCode: isPending ? EXIT.pending : EXIT.done,
  };
}
