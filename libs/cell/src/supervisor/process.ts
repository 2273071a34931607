import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasErrno } from '../error.ts';

const POLL_MS = 20;

/** Pids are recycled, so a process is known by its pid together with when it started. */
export interface ProcessId {
  pid: number;
  started: string;
}

/** Undefined when no live process has this pid. */
export function identify(pid: number): ProcessId | undefined {
  const started = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid);
  return started === undefined ? undefined : { pid, started };
}

export function isAlive(id: ProcessId): boolean {
  return identify(id.pid)?.started === id.started;
}

export function signal(id: ProcessId, name: NodeJS.Signals): void {
  try {
    if (isAlive(id)) process.kill(id.pid, name);
  } catch (error) {
    if (!hasErrno(error, 'ESRCH')) throw error;
  }
}

/** Asks a process to stop, kills it if it has not after `graceMs`, and waits until it is gone. */
export async function terminate(id: ProcessId, graceMs: number): Promise<void> {
  signal(id, 'SIGTERM');
  signal(id, 'SIGCONT'); // a paused process could not act on the request
  if (await waitUntil(() => !isAlive(id), graceMs)) return;
  signal(id, 'SIGKILL');
  await waitUntil(() => !isAlive(id), Infinity);
}

/** Whether `condition` came true in time. */
export async function waitUntil(condition: () => boolean, timeoutMs: number): Promise<boolean> {
  const deadlineMs = performance.now() + timeoutMs;
  while (!condition()) {
    if (performance.now() > deadlineMs) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** Slim Linux images have no `ps`. See proc_pid_stat(5) for the fields. */
function startFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    if (hasErrno(error, 'ENOENT') || hasErrno(error, 'ESRCH')) return undefined;
    throw error;
  }
  // The name in parentheses may hold anything; the state is the first field after it.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // A zombie holds its files and ports until its last thread has gone.
  const [state, threads, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  if (state === 'Z' && Number(threads) <= 1) return undefined;
  return [readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(), ticksSinceBoot].join(' ');
}

export function startFromPs(pid: number): string | undefined {
  const { stdout, error } = spawnSync('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', `${pid}`], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  if (error) throw error;
  return /^[^Z]\S*\s+(.+)$/.exec(stdout.trim())?.[1];
}
