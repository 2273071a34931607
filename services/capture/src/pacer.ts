import type { Cell } from '@aegis/protocol';

const BLOCKS_IN_PIPELINE = 2;
/** A slow or absent service delays the recording of a request by no more than this. */
const LONGEST_HOLD_MS = 100;

/**
 * Holds capture's next block back while earlier ones are still on their way through the gate. Each
 * block sets off one from every service, which nearly all of them verify; so a busy cell does more
 * with few large blocks. An idle one never waits.
 */
export class Pacer {
  private pipeline: { sequence: number; recordedMs: number }[] = [];

  constructor(cell: Cell) {
    cell.observe({
      opened: ({ position: [sequence], origin: { recordedMs } }) => {
        if (this.pipeline.at(-1)?.sequence === sequence) return;
        if (this.pipeline.push({ sequence, recordedMs }) > BLOCKS_IN_PIPELINE)
          this.pipeline.shift();
      },
      ended: ({ position: [sequence] }) => this.passed(sequence),
    });
  }

  get holdsUntilMs(): number {
    const [oldest] = this.pipeline;
    return oldest && this.pipeline.length === BLOCKS_IN_PIPELINE
      ? oldest.recordedMs + LONGEST_HOLD_MS
      : 0;
  }

  /** The services have dealt with a release of this block. */
  passed(sequence: number): void {
    while ((this.pipeline[0]?.sequence ?? Infinity) <= sequence) this.pipeline.shift();
  }
}
