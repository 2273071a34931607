import { expectShape, type Block, type Trust } from '@aegis/evidence';
import { Replica, WRITERS, type Cell, type LedgerMessage } from '@aegis/protocol';
import type { CheckedExport, Held, JsonLines, Reading } from '@aegis/verifier/export';
import { openExport } from './open-export.ts';
import { ScratchStore } from './scratch-store.ts';

/** The one fold over every writer, with its index on disk. */
export class Replay {
  readonly replica: Replica;
  readonly cell: Cell;
  /** Told of each message or event that counts for nothing. */
  onSkipped: ((sequence: number, why: string) => void) | undefined;

  constructor(
    trust: Trust,
    readonly store: ScratchStore,
  ) {
    this.replica = new Replica(trust, store, {
      follows: WRITERS,
      indexed: true,
      onSkipped: (sequence, why) => this.onSkipped?.(sequence, why),
    });
    this.cell = this.replica.cell;
  }

  /**
   * @param reading From a `LedgerVerifier`, so that the block is not verified twice.
   * @throws LedgerDamage
   */
  read(message: LedgerMessage, reading?: Reading): Block | undefined {
    const isSameKey = reading?.key === this.cell.roster.keyOf(message.writer, message.sequence);
    return this.replica.read(message, isSameKey ? reading?.block : undefined);
  }
}

/** What a caller makes of a replay. It hears of events through `cell.observe` and `replica.listen`. */
export interface Watcher<Result> {
  afterMessage?(message: LedgerMessage, block: Block | undefined): void | Promise<void>;
  /** The cell's index of the past is gone once this returns. */
  finish(): Result | Promise<Result>;
}

export type Watch<Result> = (replay: Replay) => Watcher<Result>;

/**
 * Folds a ledger from its first message, verifying each as a service does.
 * @throws LedgerDamage
 */
export async function replay<Result>(
  trust: Trust,
  messages: AsyncIterable<LedgerMessage> | Iterable<LedgerMessage>,
  watch: Watch<Result>,
): Promise<Result> {
  const store = new ScratchStore();
  try {
    const run = new Replay(trust, store);
    const watcher = watch(run);
    for await (const message of messages) await step(run, watcher, message);
    return await watcher.finish();
  } finally {
    await store.close();
  }
}

/**
 * As `replay`, for an export or a range of one, which must verify to its end before the watcher finishes.
 * @throws EvidenceError or LedgerDamage
 */
export async function replayExport<Result>(
  trust: Trust,
  lines: JsonLines,
  watch: Watch<Result>,
  held?: Held,
): Promise<{ result: Result; checked: CheckedExport }> {
  const store = new ScratchStore();
  try {
    const { checker, entries } = await openExport(lines, trust, store, held);
    expectShape(!checker.header.withheld, 'an export to replay', 'one with its payloads');
    const run = new Replay(trust, store);
    const watcher = watch(run);
    for await (const line of entries)
      if (line.is === 'message') await step(run, watcher, line.message, line.reading);
    const checked = checker.end();
    return { result: await watcher.finish(), checked };
  } finally {
    await store.close();
  }
}

async function step(
  run: Replay,
  watcher: Watcher<unknown>,
  message: LedgerMessage,
  reading?: Reading,
): Promise<void> {
  const block = run.read(message, reading);
  await watcher.afterMessage?.(message, block);
  await run.store.spill();
}
