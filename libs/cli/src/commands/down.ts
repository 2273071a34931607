import { cellPaths, stopCell } from '@aegis/cell';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';

export async function down({ dir }: Context): Promise<Result> {
  const stopped = await stopCell(dir);
  const folder = cellPaths(dir).dir;
  return {
    json: { stopped },
    text: [
      stopped
        ? [styled('green', '✓ '), `The cell has stopped. Its data stays in ${folder}.`]
        : `No cell was running in ${folder}.`,
    ],
  };
}
