import { requestHash } from '@aegis/evidence';
import {
  authenticStop,
  checkReconfiguration,
  configEntryOf,
  isAuthentic,
  POLICY_RESOURCE,
  Refusal,
  type Cell,
  type Recovery,
  type StopOrder,
} from '@aegis/protocol';
import type { Hearing, Judges } from './hearing.ts';

/** What the signers do to the cell as a whole. */
export const CONTROL_JUDGES: Judges = {
  'stop.ordered': (order, hearing) => {
    const { cell, books, found } = hearing.court;
    found.recomputed.stops++;
    const problem = stopProblem(cell, order);
    if (problem === undefined) return;
    // A stop is judged when it is taken, which may be before its author's own revocation, or a restore.
    const wasOperator =
      books.roleOf(order) === 'operator' || order.received_ms < cell.controls.restoredMs;
    const origin = {
      ...order,
      cell: cell.id,
      root: requestHash(order.text),
      recordedMs: order.received_ms,
    };
    if (wasOperator && isAuthentic(origin))
      hearing.notice(
        'stop',
        `${order.agent} signed this stop, and could no longer have ordered it when it was recorded: ${problem}`,
      );
    else
      hearing.object(
        'revocation',
        `the AEGIS key recorded a stop that no operator ordered: ${problem}`,
      );
  },

  'stop.dismissed': ({ id }, hearing) => {
    const { cell, books, found } = hearing.court;
    found.recomputed.stops++;
    const order = books.relayedStops.get(id);
    if (order && stopProblem(cell, order) === undefined)
      hearing.object(
        'revocation',
        `the AEGIS key dismissed a stop that ${order.agent} had validly ordered`,
      );
  },

  'tethers.severed': ({ tethers }, hearing) => {
    const { cell, books, found } = hearing.court;
    for (const id of tethers) {
      found.recomputed.severs++;
      const tether = cell.controls.tethers.get(id);
      if (tether && !books.severable.has(id) && !cell.controls.revocationOf(tether))
        hearing.object(
          'sever',
          `the AEGIS key severed tether ${id}, which had neither lapsed nor been closed`,
        );
    }
  },

  'recovery.attested': (recovery, hearing) => judgeRecovery(recovery, hearing),

  'recovery.permitted': (recovery, hearing) => {
    judgeRecovery(recovery, hearing);
    const names = recovery.changes.map(({ set }) => set).join(' and ');
    hearing.notice('recovery', `whoever holds both signers' files set ${names}, with no vote`);
  },

  'cell.restored': ({ lost_through }, hearing) =>
    hearing.notice(
      'restore',
      `the ledger was restored from a copy; what it held up to message ${lost_through} may be lost`,
    ),
};

function stopProblem(cell: Cell, order: StopOrder): string | undefined {
  try {
    authenticStop(cell, order);
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

function judgeRecovery({ changes }: Recovery, hearing: Hearing): void {
  const { cell, found } = hearing.court;
  found.recomputed.recoveries++;
  const stray = changes.find(
    ({ set }) => set !== POLICY_RESOURCE && configEntryOf(set)?.section !== 'operators',
  );
  const [problem] = stray
    ? [`it sets ${stray.set}, which is neither an operator nor the policy`]
    : checkReconfiguration(cell, changes, hearing.timeMs);
  hearing.object('recovery', problem && `a signer signed a recovery, but ${problem}`);
}
