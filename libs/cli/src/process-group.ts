import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { getSystemErrorMap } from 'node:util';
import { CliError } from './errors.ts';

const PASSED_ON = [
  'SIGINT',
  'SIGTERM',
  'SIGHUP',
  'SIGQUIT',
  'SIGUSR1',
  'SIGUSR2',
  'SIGWINCH',
  'SIGCONT',
] as const;
const LEFTOVER_GRACE_MS = 2000;
const POLL_MS = 20;
/** Reads the group's id, then a farewell. That is missing only if this process was killed. */
const GUARD = 'read -r group && ! read -r farewell && kill -s KILL -- "-$group"';

export interface GroupOptions {
  env: NodeJS.ProcessEnv;
  stdout: NodeJS.WriteStream;
  /** Stops the group. Its reason's `graceMs` is the time between SIGTERM and SIGKILL. */
  signal: AbortSignal;
}

/** Runs a command in a process group of its own, which ends with it. Gives its exit code as a shell would. */
export async function runInGroup(
  [program = '', ...args]: string[],
  { env, stdout, signal }: GroupOptions,
): Promise<number> {
  // Both are in place first, since the command may be at work before `spawn` returns.
  const guard = spawn('/bin/sh', ['-c', GUARD], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  for (const source of [guard, guard.stdin]) source.on('error', () => undefined);
  let group: number | undefined;
  const passOn = (name: NodeJS.Signals): void => {
    if (group !== undefined) signalGroup(group, name);
  };
  // Suspended, this process can neither hold the tether nor stop the command, so that must not run on.
  // SIGTSTP would be ignored in a group that has no terminal.
  const suspend = (): void => {
    passOn('SIGSTOP');
    process.kill(process.pid, 'SIGSTOP');
  };
  for (const name of PASSED_ON) process.on(name, passOn);
  process.on('SIGTSTP', suspend);
  try {
    const child = spawn(program, args, {
      env,
      detached: true,
      stdio: ['inherit', stdout, 'inherit'],
    });
    group = child.pid;
    if (group === undefined) throw await spawnError(program, child);
    guard.stdin.write(`${group}\n`);
    return await untilGone(child, group, signal);
  } finally {
    for (const name of PASSED_ON) process.off(name, passOn);
    process.off('SIGTSTP', suspend);
    guard.stdin.end(group === undefined ? '' : '\n');
  }
}

async function untilGone(
  leader: ChildProcess,
  group: number,
  signal: AbortSignal,
): Promise<number> {
  let stopping: Promise<void> | undefined;
  const abort = (): void =>
    void (stopping = stopGroup(group, (signal.reason as { graceMs: number }).graceMs));
  signal.addEventListener('abort', abort);
  const [code, killedBy] = (await once(leader, 'exit')) as [number | null, NodeJS.Signals];
  signal.removeEventListener('abort', abort);
  await (stopping ?? stopGroup(group, LEFTOVER_GRACE_MS));
  return code ?? 128 + constants.signals[killedBy];
}

async function stopGroup(group: number, graceMs: number): Promise<void> {
  const killAtMs = performance.now() + graceMs;
  let isAlive = signalGroup(group, 'SIGTERM');
  while (isAlive && performance.now() < killAtMs) {
    await sleep(Math.min(POLL_MS, killAtMs - performance.now()));
    isAlive = signalGroup(group, 0);
  }
  if (isAlive) signalGroup(group, 'SIGKILL');
}

/** Whether any member got it. */
function signalGroup(group: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, name);
  } catch {
    return false;
  }
}

async function spawnError(program: string, child: ChildProcess): Promise<CliError> {
  const [{ errno = 0, message }] = (await once(child, 'error')) as [NodeJS.ErrnoException];
  return new CliError(
    'bad_file',
    `cannot run ${program}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`,
  );
}
