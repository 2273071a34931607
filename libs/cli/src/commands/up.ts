import { startDetached } from '../cell/detached.ts';
import { ensureRunning, startInForeground } from '../cell/running.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { howToStop, runningCellView } from '../views/cell.ts';
import { linkLines } from './console.ts';

export async function up(context: Context, { detach }: { detach?: true }): Promise<Result> {
  const { url, started } = await ensureRunning(
    context.dir,
    detach ? startDetached : startInForeground,
  );
  const { json, text } = runningCellView(context, url, !started);
  const link = await linkLines(context);
  return {
    json,
    text: [...text, '', ...link, '', howToStop(context, !detach && started !== undefined)],
  };
}
