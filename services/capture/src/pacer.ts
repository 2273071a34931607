import type { Cell } from '@aegis/protocol';

/** This many requests are worth a block of their own. */
const FULL_BLOCK = 256;
/** A slow or absent service delays the recording of a request by no more than this. */
const LONGEST_HOLD_MS = 150;

/**
 * Holds a small block back while capture's last one is still on its way through the gate. Each block
 * sets off one from every service, which nearly all of them verify; so a busy cell does more with few
 * large blocks. An idle one never waits.
 */
export class Pacer {
  private underWay: { sequence: number; recordedMs: number } | undefined;

  constructor(cell: Cell) {
    cell.observe({
      opened: ({ position: [sequence], origin: { recordedMs } }) => {
        if (this.underWay?.sequence !== sequence) this.underWay = { sequence, recordedMs };
      },
      // One that gets a lease has custody's block still to come.
      ended: ({ position: [sequence], request }, { outcome }) => {
        if (outcome !== 'permitted' || request.credential === undefined) this.passed(sequence);
      },
    });
  }

  holdsUntilMs(queued: number): number {
    return this.underWay && queued > 0 && queued < FULL_BLOCK
      ? this.underWay.recordedMs + LONGEST_HOLD_MS
      : 0;
  }

  /** The services have dealt with a release of this block. Returns whether that ends a hold. */
  passed(sequence: number): boolean {
    if (sequence !== this.underWay?.sequence) return false;
    this.underWay = undefined;
    return true;
  }
}
