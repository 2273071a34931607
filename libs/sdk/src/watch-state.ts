import { setTimeout as sleep } from 'node:timers/promises';
import { checkTwoKeys, EvidenceError, verifyInclusion, type Trust } from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import {
  BOUNDS,
  changeLeaf,
  type ChangesPage,
  type ProvenChanges,
  type RequestOf,
} from '@aegis/protocol';
import { AegisError, UnavailableError } from './errors.ts';
import type { Outbox } from './outbox.ts';

const RETRY_MS = 250;
const RESTORED =
  'the ledger has been restored from an older copy, so the revisions that you have may be lost ones; drop them, and watch again without `after`';

export interface WatchOptions {
  /** Resume after this revision, with every change since. Without it, each resource's latest change comes first. */
  after?: number | undefined;
  /** The `epoch` that came with that revision. It is 0 until a ledger is restored. */
  epoch?: number | undefined;
  prefix?: string | undefined;
  signal?: AbortSignal | undefined;
}

/** One revision, whole as far as the watcher may read it. Keep `revision` and `epoch` to resume from. */
export interface StateUpdate {
  revision: number;
  epoch: number;
  at: string;
  changes: Change[];
}

/** Follows the state through any outage, and checks each change against both keys. */
export async function* watchState(
  outbox: Outbox,
  trust: Trust,
  { after, epoch = 0, prefix, signal }: WatchOptions,
): AsyncGenerator<StateUpdate> {
  const poll = async (
    query: Omit<RequestOf<'changes'>, 'kind'>,
  ): Promise<ChangesPage | undefined> => {
    while (!signal?.aborted) {
      try {
        return await untilAborted(
          outbox.query({ kind: 'changes', prefix, ...query }, query.wait_ms),
          signal,
        );
      } catch (error) {
        if (!(error instanceof UnavailableError) || outbox.isClosed) throw error;
        await sleep(RETRY_MS);
      }
    }
    return undefined;
  };

  let compact_through: number | 'now' | undefined = after === undefined ? 'now' : undefined;
  let cursor = { after: after ?? 0, offset: 0 };
  let partial: StateUpdate | undefined;
  let delivered = cursor.after;
  for (;;) {
    const page = await poll({ ...cursor, compact_through, wait_ms: BOUNDS.longPollMs });
    if (!page) return;
    if (page.epoch !== epoch && (cursor.after > 0 || cursor.offset > 0))
      throw new AegisError('conflict', RESTORED);
    epoch = page.epoch;
    compact_through = page.compact_through;
    const complete: StateUpdate[] = [];
    for (const update of page.revisions.map((proven) => verified(proven, page.epoch, trust))) {
      if (update.revision === partial?.revision) partial.changes.push(...update.changes);
      else {
        if (update.revision <= delivered)
          throw new AegisError('invalid_answer', 'the cell sent revisions out of order');
        if (partial) complete.push(partial);
        partial = update;
        delivered = update.revision;
      }
    }
    // A large revision comes in several pages.
    if (partial && partial.revision <= page.after) {
      complete.push(partial);
      partial = undefined;
    }
    yield* complete;
    if (page.revisions.length === 0 && page.after === cursor.after) await sleep(RETRY_MS);
    cursor = { after: page.after, offset: page.offset };
  }
}

function verified(proven: ProvenChanges, epoch: number, trust: Trust): StateUpdate {
  try {
    const { revision, changesRoot: root = '', permittedAt } = checkTwoKeys(proven, trust);
    const isSigned = proven.changes.every(({ change, index, path }) =>
      verifyInclusion({ leafHash: changeLeaf(change), index, size: proven.count, path, root }),
    );
    if (revision === undefined || !isSigned)
      throw new EvidenceError('chain', 'it is not among the changes that both keys signed');
    return {
      revision,
      epoch,
      at: permittedAt,
      changes: proven.changes.map(({ change }) => change),
    };
  } catch (cause) {
    if (!(cause instanceof EvidenceError)) throw cause;
    throw new AegisError(
      'invalid_answer',
      `the cell sent a change that does not verify: ${cause.message}`,
      { cause },
    );
  }
}

function untilAborted<T>(
  promise: Promise<T>,
  signal: AbortSignal | undefined,
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const abort = (): void => resolve(undefined);
    signal?.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
