import { type StdioOptions, spawn } from 'node:child_process';
import { CLICKHOUSE_VARIABLE } from '../clickhouse.ts';
import { WEBHOOK_VARIABLE } from '../notifier.ts';
import { type ChildRecord, STOP_GRACE_MS } from './lock.ts';
import { appendLog, lastWords } from './log.ts';
import { identify, terminate } from './process.ts';

/** EX_CONFIG in sysexits.h: a service that exits so will refuse to run again. */
const EXIT_REFUSED = 78;

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 10_000;
const STABLE_AFTER_MS = 10_000;
const KEPT_OUTPUT_CHARS = 16_384;

// The shell becomes the program, under the same pid, only once that pid is on record.
// So a supervisor killed at any moment leaves no process that its successor cannot find.
const RUN_WHEN_TOLD = ['-c', 'read -r go && exec "$@"', 'sh'];

export interface ChildSpec {
  name: string;
  command: string[];
  cwd: string;
  logFile: string;
  readyUrl: string;
  /** Gives it an IPC channel, whose closing tells it that the supervisor has gone. */
  ipc: boolean;
  /** The rest work without it, so a start neither fails with it nor waits long for it. */
  optional?: boolean;
  /** No other is given the model's API key. */
  usesModel?: boolean;
  /** No other is given the webhook's URL. */
  usesWebhook?: boolean;
}

export interface ChildEvents {
  /** `record` has changed. */
  onChange: () => void;
  /** It exited without being asked to. */
  onDeath: (reason: string, willRestart: boolean) => void;
}

/** One supervised program, restarted whenever it dies. */
export class Child {
  readonly name: string;
  readonly record: ChildRecord;
  private closed = Promise.resolve();
  private restartTimer?: NodeJS.Timeout;
  private quickDeaths = 0;
  private stopping = false;

  constructor(
    readonly spec: ChildSpec,
    private readonly events: ChildEvents,
  ) {
    this.name = spec.name;
    this.record = { name: spec.name, readyUrl: spec.readyUrl, restarts: 0 };
  }

  start(): void {
    const { command, cwd, logFile, ipc, usesModel, usesWebhook } = this.spec;
    const stdio: StdioOptions = ipc ? ['pipe', 'pipe', 'pipe', 'ipc'] : 'pipe';
    // The password in it is for history alone, which reads it from a file.
    const env = {
      ...process.env,
      [CLICKHOUSE_VARIABLE]: undefined,
      ...(!usesModel && { AEGIS_MODEL_API_KEY: undefined }),
      ...(!usesWebhook && { [WEBHOOK_VARIABLE]: undefined }),
    };
    // Its own process group keeps Ctrl-C from reaching NATS before the services have drained.
    const child = spawn('/bin/sh', [...RUN_WHEN_TOLD, ...command], {
      cwd,
      env,
      stdio,
      detached: true,
    });
    const startedMs = performance.now();

    let output = '';
    const keep = (text: string): void => {
      appendLog(logFile, text);
      output = (output + text).slice(-KEPT_OUTPUT_CHARS);
    };
    child.stdout?.setEncoding('utf8').on('data', keep);
    child.stderr?.setEncoding('utf8').on('data', keep);
    for (const source of [child, child.stdin]) {
      source?.on('error', (error: Error) => keep(`${error.message}\n`));
    }
    this.closed = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        this.onExit(code, describeExit(code, signal, output), performance.now() - startedMs);
        resolve();
      });
    });

    this.record.process = child.pid === undefined ? undefined : identify(child.pid);
    this.events.onChange();
    child.stdin?.end('\n');
  }

  async stop(): Promise<void> {
    this.stopping = true;
    clearTimeout(this.restartTimer);
    if (this.record.process) await terminate(this.record.process, STOP_GRACE_MS);
    await this.closed;
  }

  private onExit(code: number | null, reason: string, ranMs: number): void {
    this.record.process = undefined;
    if (this.stopping) return;
    const willRestart = code !== EXIT_REFUSED;
    if (willRestart) {
      if (ranMs >= STABLE_AFTER_MS) this.quickDeaths = 0;
      this.restartTimer = setTimeout(() => {
        this.record.restarts++;
        this.start();
      }, restartDelayMs(this.quickDeaths++));
    }
    this.record.exitReason = reason;
    this.events.onChange();
    this.events.onDeath(reason, willRestart);
  }
}

export function restartDelayMs(quickDeaths: number): number {
  if (quickDeaths === 0) return 0;
  return Math.min(FIRST_BACKOFF_MS * 2 ** (quickDeaths - 1), MAX_BACKOFF_MS);
}

function describeExit(code: number | null, signal: string | null, output: string): string {
  if (code === null) return `killed by ${signal ?? 'a signal'}`;
  const words = lastWords(output);
  if (words === undefined) return `exited with code ${code}`;
  return code === EXIT_REFUSED ? words : `exited with code ${code}: ${words}`;
}
