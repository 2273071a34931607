import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { cellStatus, startCell, type CellStatus, type RunningCell } from '@aegis/cell';
import { CliError } from '../errors.ts';
import { toCliError } from '../failure.ts';
import { printProgress } from '../terminal/output.ts';

/** Every chunk of the built command line sits in dist/, beside services/. */
export const DIST_DIR = dirname(fileURLToPath(import.meta.url));

const READY_WITHIN_MS = 30_000;
const POLL_MS = 100;

/** Starts the cell, unless another process has it: then waits until that one is ready or gone. */
export async function ensureRunning<Started extends { url: string }>(
  dir: string,
  start: (dir: string) => Promise<Started>,
): Promise<{ url: string; started?: Started }> {
  const giveUpMs = performance.now() + READY_WITHIN_MS;
  for (;;) {
    const status = await cellStatus(dir);
    if (status?.services.every(({ ready }) => ready)) return { url: status.url };
    try {
      if (!status) return await start(dir).then((started) => ({ url: started.url, started }));
    } catch (error) {
      if (toCliError(error).code !== 'already_running') throw error;
    }
    if (performance.now() > giveUpMs) throw notReady(status);
    await sleep(POLL_MS);
  }
}

/** The cell's processes keep this one alive until a signal or `aegis down` stops them. */
export async function startInForeground(
  dir: string,
  onProgress = printProgress,
): Promise<RunningCell> {
  const cell = await startCell(dir, { distDir: DIST_DIR, onProgress });
  void cell.stopped.then(() => onProgress('The cell has stopped.'));
  return cell;
}

function notReady(status: CellStatus | undefined): CliError {
  const causes = (status?.services ?? [])
    .filter(({ ready }) => !ready)
    .map(({ name, reason = 'not ready' }) => `${name}: ${reason}`);
  const message = ['another process runs this cell, and it is not ready', ...causes].join('; ');
  return new CliError('already_running', message);
}
