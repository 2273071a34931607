import { spawn } from 'node:child_process';
import { isObject } from '@aegis/evidence';
import { LeaseLostError } from '@aegis/sdk';
import { messageOf, type Log } from '../error.ts';
import { readLines } from './lines.ts';
import type { Message, OpenServer, ServerEvents } from './messages.ts';

/** An MCP client gives the gateway about two seconds before its own SIGTERM, and two more before SIGKILL. */
const GRACE_MS = 1000;
/** Kills the group when its input closes, which it also does if this process is killed. */
const GUARD = 'read -r _; kill -s KILL -- "-$0"';

export interface ChildOptions {
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  /** Stops the server, with all that it started. */
  signal: AbortSignal;
  /** Gets what the server writes that is not MCP. */
  log: Log;
}

/** A server on stdio, in a process group of its own. */
export function childServer({ command, env, signal, log }: ChildOptions): OpenServer {
  const [program = '', ...args] = command;
  return (events) => {
    const child = spawn(program, args, { env, detached: true });
    const { pid } = child;
    const guard =
      pid === undefined
        ? undefined
        : spawn('/bin/sh', ['-c', GUARD, String(pid)], {
            detached: true,
            stdio: ['pipe', 'ignore', 'ignore'],
          });
    for (const source of [guard, guard?.stdin, child.stdin]) source?.on('error', () => undefined);

    let reason: string | undefined;
    const stop = (why: string, graceMs = GRACE_MS): void => {
      reason ??= why;
      child.kill('SIGTERM');
      setTimeout(() => guard?.stdin.end(), graceMs).unref();
    };
    const abort = (): void => {
      const graceMs = signal.reason instanceof LeaseLostError ? signal.reason.graceMs : GRACE_MS;
      child.stdin.destroy();
      stop(`the server was stopped: ${messageOf(signal.reason)}`, Math.min(graceMs, GRACE_MS));
    };
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);

    readLines(child.stdout, (line) => hear(line, events, log), stop);
    readLines(child.stderr, (line) => log(line.toString().trimEnd()), log);
    child.on('error', ({ message }) => (reason ??= `cannot run the server: ${message}`));
    child.on('exit', () => guard?.stdin.end());
    child.on('close', (code, killedBy) => {
      signal.removeEventListener('abort', abort);
      events.closed({
        hasFailed: pid === undefined || (reason === undefined && code !== 0),
        reason: reason ?? `the server exited with ${killedBy ?? `code ${String(code)}`}`,
      });
    });

    return {
      send: (message) =>
        new Promise((resolve, reject) => {
          child.stdin.write(`${JSON.stringify(message)}\n`, (error) => {
            if (error) reject(new Error(reason ?? 'the server has closed its input'));
            else resolve();
          });
        }),
      close: () => {
        child.stdin.end();
        setTimeout(stop, GRACE_MS, 'the session has ended').unref();
        return Promise.resolve();
      },
    };
  };
}

function hear(line: Buffer, events: ServerEvents, log: Log): void {
  const text = line.toString();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // Logged below, like JSON that is no message.
  }
  const items: unknown[] = Array.isArray(value) ? value : [value];
  if (!items.every((item) => isObject(item) && item.jsonrpc === '2.0')) {
    log(text.trimEnd());
    return;
  }
  for (const item of items) events.message(item as Message, item === value ? line : undefined);
}
