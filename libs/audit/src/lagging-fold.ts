import type { Block } from '@aegis/evidence';
import type { Court } from './judges/hearing.ts';
import { BlockJudge, cite, DECIDERS, isDecision } from './judges/judge-block.ts';
import { Landings } from './landings.ts';
import type { Replay } from './replay.ts';
import type { Entry } from './verified.ts';

/** How much may be written between what a decider had read and its block: seconds of a cell at full speed. */
export const LOOKAHEAD_BYTES = 16 * 1024 * 1024;

/**
 * Keeps the fold behind the reading of the export. A block that lies ahead can then be judged at the
 * moment when the fold passes the place that its writer had read to, with one fold for all writers.
 */
export class LaggingFold {
  /** Called once the fold has taken each message. */
  onFolded: ((sequence: number) => void) | undefined;
  private readonly waiting = new Map<number, Entry>();
  private readonly dueAt = new Map<number, [sequence: number, Block][]>();
  private readonly hasWritten = new Set<string>();
  private readonly judge: BlockJudge;
  private readonly landings: Landings;
  private waitingBytes = 0;
  private folded: number;

  /**
   * @param start The sequence that the fold stands at.
   * @param judgedBefore The last sequence that an earlier audit has judged.
   */
  constructor(
    private readonly replay: Replay,
    private readonly court: Court,
    private readonly start: number,
    private readonly judgedBefore: number,
    private readonly lookaheadBytes = LOOKAHEAD_BYTES,
  ) {
    this.folded = start;
    this.judge = new BlockJudge(court, replay.replica.chains);
    this.landings = new Landings(replay, court);
  }

  async add(entry: Entry): Promise<void> {
    const { sequence, writer, bytes } = entry.message;
    const { block } = entry.reading;
    if (block && sequence > 1 && DECIDERS.has(writer)) this.schedule(sequence, block);
    this.waiting.set(sequence, entry);
    this.waitingBytes += bytes.length;
    if (this.waitingBytes > this.lookaheadBytes) await this.foldUntil(this.lookaheadBytes);
  }

  drain(): Promise<void> {
    return this.foldUntil(-1);
  }

  private schedule(sequence: number, block: Block): void {
    const { found } = this.court;
    const { agent_id: writer, block: signed } = block.certificate;
    const read = signed.read.sequence;
    if (read >= sequence || read === 0) {
      const message = `${writer} claims to have read to message ${read}, which cannot be`;
      found.violations.add({ kind: 'read_position', ...cite(sequence, block), message });
    } else if (read >= this.folded) {
      this.dueAt.set(read, [...(this.dueAt.get(read) ?? []), [sequence, block]]);
    } else if (
      sequence > this.judgedBefore &&
      block.events.some(({ type }) => isDecision(writer, type))
    ) {
      const isBeforeRange = read < this.start && !this.hasWritten.has(writer);
      // After an earlier audit, a decision that it did not reach would be judged by neither.
      found.isIncomplete ||= !isBeforeRange || this.judgedBefore > 0;
      found.notRecomputed.add({
        kind: isBeforeRange ? 'before_range' : 'too_late',
        ...cite(sequence, block),
        message: `${writer} decided this at message ${read}, ${isBeforeRange ? 'before the range starts' : 'too far back to return to'}`,
      });
    }
    this.hasWritten.add(writer);
  }

  private async foldUntil(bytesLeft: number): Promise<void> {
    for (let entry; this.waitingBytes > bytesLeft && (entry = this.waiting.get(this.folded + 1));) {
      for (const [sequence, block] of this.dueAt.get(this.folded) ?? [])
        this.judge.judge(sequence, block);
      this.dueAt.delete(this.folded);
      this.waiting.delete(++this.folded);
      this.waitingBytes -= entry.message.bytes.length;
      this.landings.block = entry.reading.block;
      this.replay.read(entry.message, entry.reading);
      this.onFolded?.(this.folded);
      await this.replay.store.spill();
    }
  }
}
