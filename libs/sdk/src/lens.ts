import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BOUNDS, type DocketEntry } from '@aegis/protocol';
import { AegisError, RefusedError, UnavailableError } from './errors.ts';
import { HttpTransport } from './http-transport.ts';
import {
  judgeSafely,
  lensRelease,
  type Judge,
  type LensRelease,
  type LensVerdict,
} from './judge.ts';
import { readProfile, type Profile } from './local-profile.ts';
import { Outbox } from './outbox.ts';

const POLL_MS = 5000;
const RETRY_MS = 250;
const CALL_TIMEOUT_MS = 5000;
const MAX_TIMEOUT_MS = 3_600_000;

export interface LensDefinition {
  /** As it is registered, and as tiers list it. */
  name: string;
  judge: Judge;
  /** After this the vote is `error`. Default 10 s; keep it below the tiers' `expires`. */
  timeoutMs?: number | undefined;
  /** How many releases it judges at once. Default 16. */
  concurrency?: number | undefined;
}

export type LensRunOptions = (
  | Pick<Profile, 'url' | 'trust' | 'key'>
  | { /** Default: `AEGIS_DIR`, or `.aegis`. */ dir?: string }
) & {
  signal?: AbortSignal | undefined;
  /** The cell has accepted the lens's key. */
  onReady?: () => void;
  onVerdict?: (release: LensRelease, verdict: LensVerdict) => void;
  /** Something that the lens outlasts: the cell is away, or a verdict came too late. */
  onProblem?: (error: AegisError) => void;
};

export interface Lens {
  /**
   * Judges the releases whose tiers list this lens, until the signal aborts.
   * @throws RefusedError if the lens is not registered, or is removed or revoked.
   */
  run(options?: LensRunOptions): Promise<void>;
}

/** A lens that runs in your own process, and signs each vote with its own key. */
export function defineLens(definition: LensDefinition): Lens {
  const { name, judge, timeoutMs = 10_000, concurrency = 16 } = definition;
  requireWithin('timeoutMs', timeoutMs, MAX_TIMEOUT_MS);
  requireWithin('concurrency', concurrency, BOUNDS.docket);
  return {
    async run(options = {}) {
      const { url, trust, key } =
        'url' in options
          ? options
          : await readProfile(options.dir ?? process.env.AEGIS_DIR ?? '.aegis', name);
      const http = new HttpTransport(url);
      const identity = { cell: trust.cell, agent: name, key, timeoutMs: CALL_TIMEOUT_MS };
      const outbox = new Outbox(identity, http);
      const session = new Session(trust.cell, outbox, { judge, timeoutMs, concurrency }, options);
      await session.run().finally(() => Promise.all([outbox.close(), http.close()]));
    },
  };
}

class Session {
  private readonly judging = new Map<string, Promise<void>>();
  private readonly signal: AbortSignal;

  constructor(
    private readonly cell: string,
    private readonly outbox: Outbox,
    private readonly lens: { judge: Judge; timeoutMs: number; concurrency: number },
    private readonly options: LensRunOptions,
  ) {
    this.signal = options.signal ?? new AbortController().signal;
  }

  /** What it has begun to judge, it finishes. */
  async run(): Promise<void> {
    try {
      for (let isReady = false; !this.signal.aborted;) {
        if (this.judging.size >= this.lens.concurrency) await Promise.race(this.judging.values());
        else if ((await this.takeDocket(isReady ? POLL_MS : 0)) && !isReady) {
          isReady = true;
          this.options.onReady?.();
        }
      }
    } finally {
      await Promise.all(this.judging.values());
    }
  }

  /** Returns whether the cell answered. */
  private async takeDocket(wait_ms: number): Promise<boolean> {
    const except = [...this.judging.keys()];
    const limit = this.lens.concurrency - except.length;
    const answered = new AbortController();
    const aborted = once(this.signal, 'abort', answered).then(() => undefined);
    try {
      const asked = this.outbox.query({ kind: 'docket', except, limit, wait_ms }, wait_ms);
      const docket = await Promise.race([asked, aborted]);
      if (!docket) return false;
      for (const entry of docket.releases) {
        const done = this.decide(entry, docket.policy).finally(() => this.judging.delete(entry.id));
        this.judging.set(entry.id, done);
      }
      // The cell answers early when it is stopping.
      if (docket.releases.length === 0 && wait_ms > 0) await sleep(RETRY_MS / 5);
      return true;
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      this.options.onProblem?.(error);
      await sleep(RETRY_MS);
      return false;
    } finally {
      answered.abort();
    }
  }

  private async decide(entry: DocketEntry, policy: number): Promise<void> {
    try {
      const release = lensRelease(this.cell, entry);
      // Taken first, since a judge could change what it is given.
      const { id, request_hash: request } = release;
      const verdict = await judgeSafely(this.lens.judge, release, this.lens.timeoutMs);
      await this.outbox.tell({ kind: 'verdict', release: id, request, policy, ...verdict });
      this.options.onVerdict?.(release, verdict);
    } catch (error) {
      if (!(error instanceof AegisError)) throw error;
      this.options.onProblem?.(error);
      // The release may still be on the docket.
      if (!(error instanceof RefusedError && error.code === 'conflict')) await sleep(RETRY_MS);
    }
  }
}

function requireWithin(option: string, value: number, most: number): void {
  if (!Number.isInteger(value) || value < 1 || value > most)
    throw new AegisError('invalid_settings', `${option} must be a whole number from 1 to ${most}`);
}
