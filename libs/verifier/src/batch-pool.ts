import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { EventRun } from '@aegis/evidence';
import { checkBatchAlone, type Batch } from './batch.ts';

/** Each thread has a heap of its own, so memory bounds their number. */
const MOST_THREADS = 4;
/** Enough that a thread never waits for the next one. */
const BATCHES_IN_HAND = 4;
const YOUNG_HEAP_MB = 8;

export interface Outcome {
  batch: Batch;
  /** Present if the batch's events agree with each other. */
  run?: EventRun;
}

interface Thread {
  worker: Worker;
  waiting: { resolve: (outcome: Outcome) => void; reject: (error: Error) => void }[];
  failure?: Error;
}

/** Threads that check batches, the caller's among them. A batch's memory belongs to its thread until the outcome comes. */
export class BatchPool {
  private readonly threads: Thread[];

  constructor(workerFile: URL) {
    const length = Math.min(availableParallelism(), MOST_THREADS) - 1;
    this.threads = Array.from({ length }, () => startThread(workerFile));
  }

  check(batch: Batch): Outcome | Promise<Outcome> {
    const thread = this.threads.find(({ waiting }) => waiting.length < BATCHES_IN_HAND);
    if (thread === undefined) return { batch, run: checkBatchAlone(batch) };
    const promise = new Promise<Outcome>((resolve, reject) => {
      if (thread.failure) throw thread.failure;
      thread.waiting.push({ resolve, reject });
      thread.worker.postMessage(batch, [batch.bytes.buffer as ArrayBuffer]);
    });
    // Outcomes are awaited in order, so this one may fail before anyone listens.
    promise.catch(() => undefined);
    return promise;
  }

  close(): void {
    for (const { worker } of this.threads) void worker.terminate();
  }
}

function startThread(file: URL): Thread {
  const worker = new Worker(file, {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
  });
  const thread: Thread = { worker, waiting: [] };
  worker.on('message', (outcome: Outcome) => thread.waiting.shift()?.resolve(outcome));
  worker.on('error', (error) => {
    thread.failure = error;
    for (const { reject } of thread.waiting) reject(error);
  });
  return thread;
}
