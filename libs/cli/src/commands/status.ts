import { cellPaths, cellStatus, type ServiceStatus } from '@aegis/cell';
import type { Context } from '../context.ts';
import { fingerprintOf } from '../views/cell.ts';
import { CliError } from '../errors.ts';
import { finishRotations, trustChangedLines } from '../rotations.ts';
import type { Result } from '../terminal/output.ts';
import { headings, indent, styled, table, type Line } from '../terminal/text.ts';

export async function status(context: Context): Promise<Result> {
  const { dir, suggest } = context;
  const cell = await cellStatus(dir);
  if (!cell) {
    throw new CliError('no_cell', `no cell is running in ${cellPaths(dir).dir}`, {
      hint: `Start it: ${suggest('up --detach')}`,
      fields: { running: false, services: [] },
    });
  }
  const { url, services, revision, frozen } = cell;
  const ready = services.every((service) => service.ready);
  // Status must answer whatever is broken, and the rotation stays noted for next time.
  const rotation = ready
    ? await finishRotations(context).catch((error: unknown) => error as Error)
    : false;
  const fingerprint = fingerprintOf(dir);
  return {
    json: {
      running: true,
      ready,
      console_url: url,
      fingerprint,
      services,
      revision,
      frozen,
      trust_updated: rotation === true,
    },
    text: [
      [
        ready ? styled('green', '✓ ') : styled('yellow', '… '),
        `The cell at ${url} is ${ready ? 'ready' : 'not ready'}, at revision ${revision}.`,
      ],
      `Its fingerprint is ${fingerprint}`,
      ...(rotation === true ? trustChangedLines(context) : []),
      ...(rotation instanceof Error
        ? [styled('yellow', `The trust file may lack a rotation: ${rotation.message}`)]
        : []),
      ...(frozen
        ? [[styled('yellow', 'A freeze is in force. '), `To see it: ${suggest('controls')}`]]
        : []),
      '',
      ...indent(table([headings('SERVICE', 'PID', 'RESTARTS', 'STATE'), ...services.map(row)])),
    ],
  };
}

function row({ name, pid, restarts, ready, reason = 'not ready' }: ServiceStatus): Line[] {
  const state = ready ? styled('green', 'ready') : styled('yellow', reason);
  return [name, `${pid ?? '-'}`, `${restarts}`, state];
}
