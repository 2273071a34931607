import { existsSync } from 'node:fs';
import { isClaimed } from './folder.ts';
import { cellPaths } from './paths.ts';
import { STOP_GRACE_MS, readHolder, takeLock } from './supervisor/lock.ts';
import { type ProcessId, isAlive, signal, waitUntil } from './supervisor/process.ts';

// Long enough for the services and then NATS to use up their grace.
const SUPERVISOR_GRACE_MS = 3 * STOP_GRACE_MS;
// A program that hosts a cell among other work outlives it, so this wait may run out.
const SUPERVISOR_EXIT_MS = 2000;

/** Stops a cell, or what a killed supervisor left of one. False if nothing was running. */
export async function stopCell(dir: string): Promise<boolean> {
  const paths = cellPaths(dir);
  if (!isClaimed(paths) || !existsSync(paths.runDir)) return false;
  const supervisor = readHolder(paths.runDir)?.supervisor;
  if (supervisor) await stopSupervisor(supervisor, paths.runDir);
  // Whoever takes the lock ends the orphans: if this process does not, a newer one has.
  const lock = await takeLock(paths.runDir);
  lock?.release();
  return supervisor !== undefined || lock?.foundOrphans === true;
}

async function stopSupervisor(supervisor: ProcessId, runDir: string): Promise<void> {
  const isGone = (): boolean => !isAlive(supervisor);
  const hasLetGo = (): boolean => readHolder(runDir)?.supervisor.pid !== supervisor.pid;
  signal(supervisor, 'SIGTERM');
  signal(supervisor, 'SIGCONT');
  if (!(await waitUntil(hasLetGo, SUPERVISOR_GRACE_MS))) signal(supervisor, 'SIGKILL');
  if (supervisor.pid !== process.pid) await waitUntil(isGone, SUPERVISOR_EXIT_MS);
}
