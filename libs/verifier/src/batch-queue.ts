import { EventChecker, EvidenceError } from '@aegis/evidence';
import type { BatchPool, Outcome } from './batch-pool.ts';
import { checkBatch, type Batch } from './batch.ts';

/** Below this, threads cost more to start than they save. */
const THREADS_FROM_BYTES = 8 * 1024 * 1024;
const SMALL_BATCH_BYTES = 4096;
const BYTES_AHEAD = 8 * 1024 * 1024;

/**
 * Checks a chain's batches, on threads once the chain proves long. Each event carries its `prev_hash`, so a
 * batch can be checked alone and then joined on. One that does not join is checked again here, in order, so
 * threads never change a verdict.
 */
export class BatchQueue {
  readonly checker = new EventChecker();
  /** The first event that failed. Later batches are dropped. */
  fault: EvidenceError | undefined;
  private readonly workerFile: URL | undefined;
  private readonly expectedBytes: number;
  private readonly pending: (Outcome | Promise<Outcome>)[] = [];
  private pool: BatchPool | undefined;
  private bytesTaken = 0;
  private bytesAhead = 0;

  constructor(workerFile: URL | undefined, expectedBytes = 0) {
    this.workerFile = workerFile;
    this.expectedBytes = expectedBytes;
  }

  async add(batch: Batch): Promise<void> {
    if (this.fault) return;
    const { length } = batch.bytes;
    this.bytesTaken += length;
    this.bytesAhead += length;
    if (
      !this.pool &&
      this.workerFile &&
      Math.max(this.bytesTaken, this.expectedBytes) > THREADS_FROM_BYTES
    ) {
      this.pool = new (await import('./batch-pool.ts')).BatchPool(this.workerFile);
    }
    this.pending.push(this.pool && length > SMALL_BATCH_BYTES ? this.pool.check(batch) : { batch });
    await this.settle(this.pool ? BYTES_AHEAD : 0);
  }

  /** Waits until no more than so many bytes are unjudged. */
  async settle(bytesAhead = 0): Promise<void> {
    while (this.bytesAhead > bytesAhead && !this.fault) {
      const { batch, run } = await (this.pending.shift() as Promise<Outcome>);
      this.bytesAhead -= batch.bytes.length;
      try {
        if (!(run && this.checker.join(run))) checkBatch(batch, this.checker);
      } catch (error) {
        if (!(error instanceof EvidenceError)) throw error;
        this.fault = error;
      }
    }
  }

  close(): void {
    this.pool?.close();
  }
}
