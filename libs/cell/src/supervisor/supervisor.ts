import { setTimeout as sleep } from 'node:timers/promises';
import { CellError } from '../error.ts';
import { Child, type ChildSpec } from './child.ts';
import { type ChildRecord, stopInOrder } from './lock.ts';
import { probe } from './probe.ts';

const READY_POLL_MS = 50;
// Counted from the last sign of progress, since rebuilding an index takes as long as it takes.
const STALLED_AFTER_MS = 60_000;
const OPTIONAL_WAIT_MS = 1500;

export interface SupervisorEvents {
  onChange: (children: ChildRecord[]) => void;
  onProgress: (message: string) => void;
}

/** Keeps a set of programs running. */
export class Supervisor {
  private readonly children: Child[];
  private failure?: CellError;

  constructor(specs: readonly ChildSpec[], { onChange, onProgress }: SupervisorEvents) {
    this.children = specs.map(
      (spec) =>
        new Child(spec, {
          onChange: () => onChange(this.children.map(({ record }) => record)),
          onDeath: (reason, willRestart) => {
            const message = `${spec.name} did not start: ${reason} (see ${spec.logFile})`;
            if (!spec.optional) this.failure ??= new CellError('start_failed', message);
            onProgress(`${spec.name} ${willRestart ? 'died' : 'refuses to run'}: ${reason}`);
          },
        }),
    );
  }

  /** Starts the named programs and waits until they are ready. A death meanwhile is a failure. */
  async start(names: readonly string[], interrupt: AbortSignal): Promise<void> {
    interrupt.throwIfAborted();
    const starting = this.children.filter(({ name }) => names.includes(name));
    for (const child of starting) child.start();
    const needed = starting.filter(({ spec }) => !spec.optional);
    await Promise.all(needed.map((child) => this.untilReady(child, interrupt)));
    const untilMs = performance.now() + OPTIONAL_WAIT_MS;
    const others = starting.filter(({ spec }) => spec.optional);
    await Promise.all(others.map((child) => this.untilReady(child, interrupt, untilMs)));
  }

  stop(): Promise<void> {
    this.failure ??= new CellError('interrupted', 'The cell was stopped.');
    return stopInOrder(this.children, (child) => child.stop());
  }

  private async untilReady(
    child: Child,
    interrupt: AbortSignal,
    untilMs = Infinity,
  ): Promise<void> {
    let progress = { state: '', sinceMs: 0 };
    for (;;) {
      const { ready, reason = 'it gives no reason', revision } = await probe(child.record);
      interrupt.throwIfAborted();
      if (this.failure) throw this.failure;
      if (ready || performance.now() > untilMs) return;
      const state = JSON.stringify([reason, revision]);
      if (state !== progress.state) progress = { state, sinceMs: performance.now() };
      if (performance.now() - progress.sinceMs > STALLED_AFTER_MS) {
        throw new CellError('start_failed', `${child.name} did not become ready: ${reason}`);
      }
      await sleep(READY_POLL_MS);
    }
  }
}
