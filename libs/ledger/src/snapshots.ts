import type { Cursor } from './cursor.ts';
import type { RuntimeParts } from './service.ts';

const INTERVAL_MS = 2000;

/** Saves what a reader has folded, together with how far it has read; one snapshot at a time. */
export class Snapshots {
  private cancelTimer: (() => void) | undefined;
  private taking: Promise<void> = Promise.resolve();

  constructor(
    private readonly cursor: Cursor,
    private readonly parts: Pick<RuntimeParts, 'store' | 'clock' | 'log'>,
  ) {}

  schedule(): void {
    this.cancelTimer ??= this.parts.clock.after(INTERVAL_MS, () => {
      void this.take().then(() => (this.cancelTimer = undefined));
    });
  }

  cancel(): void {
    this.cancelTimer?.();
  }

  /** Never rejects: on a full disk the service carries on from memory, so that it can still take a stop. */
  take(): Promise<void> {
    return (this.taking = this.taking.then(async () => {
      try {
        this.cursor.dropAnchor();
        this.cursor.save();
        await this.parts.store.snapshot();
      } catch (error) {
        this.parts.log.error(error, 'the snapshot failed, and will be tried again');
      }
    }));
  }
}
