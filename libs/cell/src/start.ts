import { once } from 'node:events';
import { resolve } from 'node:path';
import { findNatsServer } from './binary/find.ts';
import { CellError } from './error.ts';
import { claimFolder } from './folder.ts';
import { launch } from './launch.ts';
import { type Lock, takeLock } from './supervisor/lock.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LOCK_CHECK_MS = 2000;

export interface StartOptions {
  /** The folder that holds services/<name>.js. */
  distDir: string;
  /** Hears each step of the start, and later each death of a service. */
  onProgress?: (message: string) => void;
}

export interface RunningCell {
  /** Capture's HTTP base URL. */
  url: string;
  trustFile: string;
  stop: () => Promise<void>;
  /** Resolves once everything has exited, after `stop`, `stopCell` or a signal. */
  stopped: Promise<void>;
}

/** Creates the cell if it is new, starts it under this process, and resolves when it is ready. */
export async function startCell(dir: string, options: StartOptions): Promise<RunningCell> {
  const { distDir, onProgress = (): void => undefined } = options;
  const paths = claimFolder(dir);
  const natsServer = await findNatsServer({ onProgress });
  const lock = await takeLock(paths.runDir);
  if (!lock) throw new CellError('already_running', `The cell in ${paths.dir} is already running.`);

  const { interrupt, requestStop, letGo } = watchForStop(lock);
  const plan = { paths, distDir: resolve(distDir), natsServer, lock, interrupt, onProgress };
  const stopRequested = once(interrupt, 'abort');
  const { url, supervisor } = await launch(plan).catch((error: unknown) => {
    letGo();
    throw error;
  });
  const stopped = stopRequested.then(() => supervisor.stop()).finally(letGo);
  const stop = (): Promise<void> => {
    requestStop();
    return stopped;
  };
  return { url, trustFile: paths.trustFile, stop, stopped };
}

interface StopWatch {
  interrupt: AbortSignal;
  requestStop: () => void;
  /** Ends the watch and releases the lock. */
  letGo: () => void;
}

export function watchForStop(lock: Lock): StopWatch {
  const controller = new AbortController();
  const requestStop = (): void =>
    controller.abort(new CellError('interrupted', 'The cell was stopped before it was ready.'));
  for (const name of STOP_SIGNALS) process.on(name, requestStop);
  // Once its folder is deleted, nobody could find this cell to stop it.
  const lockCheck = setInterval(() => {
    if (!lock.isHeld()) requestStop();
  }, LOCK_CHECK_MS);
  const letGo = (): void => {
    clearInterval(lockCheck);
    lock.release();
    for (const name of STOP_SIGNALS) process.off(name, requestStop);
  };
  return { interrupt: controller.signal, requestStop, letGo };
}
