import type { Cell } from '@aegis/protocol';

/** This many requests are worth a block of their own. */
const FULL_BLOCK = 256;
/** More would be no quicker, and a stop would wait behind them at the signer. */
export const LARGEST_BLOCK = 384;
const MOST_IN_PROGRESS = 768;
/** A slow or absent service delays the recording of a request by no more than this. */
const LONGEST_HOLD_MS = 150;

/**
 * Holds a small block back while capture's last one is still on its way through the gate. Each block
 * sets off one from every service, which nearly all of them verify; so a busy cell does more with few
 * large blocks. An idle one never waits.
 */
export class Pacer {
  private lastOpenedMs = 0;
  /** The sequence of that block. */
  private underWay: number | undefined;

  constructor(cell: Cell) {
    cell.observe({
      opened: ({ position: [sequence], origin: { recordedMs } }) => {
        this.lastOpenedMs = recordedMs;
        this.underWay = sequence;
      },
      // One that gets a lease has custody's block still to come.
      ended: ({ position: [sequence], request }, { outcome }) => {
        if (outcome !== 'permitted' || request.credential === undefined) this.passed(sequence);
      },
    });
  }

  /** @param inProgress Releases on the ledger that wait for the cell's services. */
  holdsUntilMs(queued: number, inProgress: number): number {
    const holds =
      inProgress >= MOST_IN_PROGRESS || (this.underWay !== undefined && queued < FULL_BLOCK);
    return queued > 0 && holds ? this.lastOpenedMs + LONGEST_HOLD_MS : 0;
  }

  /** The services have dealt with a release of this block. Returns whether that ends a hold. */
  passed(sequence: number): boolean {
    if (sequence !== this.underWay) return false;
    this.underWay = undefined;
    return true;
  }
}
