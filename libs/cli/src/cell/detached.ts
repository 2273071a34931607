import { fork } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { claimFolder } from '@aegis/cell';
import { CliError, type ErrorCode } from '../errors.ts';
import { toCliError } from '../failure.ts';
import { PRIVATE_FILE } from '../files.ts';
import { printProgress } from '../terminal/output.ts';
import { DIST_DIR, startInForeground } from './running.ts';

type Message = { progress: string } | { url: string } | { code: ErrorCode; message: string };

/** Starts the cell under a process of its own, which shares no stream with this one. */
export async function startDetached(dir: string): Promise<{ url: string }> {
  const paths = claimFolder(dir);
  const log = openSync(paths.logFile('supervisor'), 'a', PRIVATE_FILE);
  const supervisor = fork(join(DIST_DIR, 'aegis.js'), ['supervise', paths.dir], {
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
    execArgv: [],
  });
  closeSync(log);
  try {
    return await new Promise((resolve, reject) => {
      supervisor.on('message', (message: Message) => {
        if ('progress' in message) printProgress(message.progress);
        else if ('url' in message) resolve(message);
        else reject(new CliError(message.code, message.message));
      });
      supervisor.on('error', reject);
      supervisor.on('close', (code, signal) => {
        const how = signal ?? `code ${String(code)}`;
        reject(new CliError('start_failed', `the supervisor ended (${how}) during the start`));
      });
    });
  } finally {
    if (supervisor.connected) supervisor.disconnect();
    supervisor.unref();
  }
}

/** The other end of `startDetached`. Its stderr is the supervisor's log. */
export async function supervise(dir: string): Promise<void> {
  try {
    const { url } = await startInForeground(dir, (progress) => {
      printProgress(`${new Date().toISOString()} ${progress}`);
      tellStarter({ progress });
    });
    tellStarter({ url });
  } catch (error) {
    const { code, message } = toCliError(error);
    tellStarter({ code, message });
    throw error;
  }
}

function tellStarter(message: Message): void {
  // The callback takes the error that comes once the starter has left.
  process.send?.(message, () => undefined);
}
