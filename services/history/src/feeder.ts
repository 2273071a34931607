import { setTimeout as sleep } from 'node:timers/promises';
import { SettingsError, type LedgerSink, type RuntimeParts } from '@aegis/ledger';
import { unavailable } from '@aegis/protocol';
import type { Backlog } from './backlog.ts';
import { RowsLost, type Loader } from './loader.ts';
import type { Pace } from './paced-ledger.ts';

/** An insert costs as much as some thousand rows do, so they are rare. A query does not wait for this. */
const INTERVAL_MS = 5000;
const RETRY_MS = 1000;
const BATCH_LENGTH = 8 << 20;
const FULL_LENGTH = 32 << 20;

/** Says when the backlog is loaded, and holds the ledger back while it is full. */
export class Feeder implements Pace {
  private problem: string | undefined;
  private timer: NodeJS.Timeout | undefined;
  private feeding: Promise<unknown> | undefined;

  constructor(
    private readonly loader: Loader,
    private readonly backlog: Backlog,
    private readonly parts: Pick<RuntimeParts, 'log' | 'onFailure'>,
  ) {}

  start(): void {
    this.timer = setInterval(() => void this.feed(), INTERVAL_MS);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** @throws Refusal */
  async load(...what: Parameters<Loader['load']>): Promise<void> {
    const { log } = this.parts;
    try {
      await this.loader.load(...what);
      if (this.problem !== undefined) log.info('ClickHouse is back');
      this.problem = undefined;
    } catch (error) {
      if (error instanceof RowsLost || error instanceof SettingsError) this.parts.onFailure(error);
      const { message, code } = error as NodeJS.ErrnoException;
      const problem = `ClickHouse takes no rows: ${(message || String(code)).slice(0, 300)}`;
      if (this.problem === undefined) log.error(problem);
      this.problem = problem;
      throw unavailable(problem);
    }
  }

  pause(sink: LedgerSink): Promise<void> | undefined {
    if (this.backlog.length >= FULL_LENGTH) return this.drain(sink);
    if (this.backlog.length >= BATCH_LENGTH && this.problem === undefined) void this.feed();
    return undefined;
  }

  private async drain(sink: LedgerSink): Promise<void> {
    while (this.backlog.length >= FULL_LENGTH) {
      await this.feed();
      if (this.problem === undefined) continue;
      sink.interrupted(new Error(this.problem));
      await sleep(RETRY_MS);
    }
  }

  /** A failure is kept in `problem`. */
  private feed(): Promise<unknown> {
    return (this.feeding ??= this.load()
      .catch(() => undefined)
      .then(() => (this.feeding = undefined)));
  }
}
