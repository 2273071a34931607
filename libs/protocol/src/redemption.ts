import type { Cell } from './cell.ts';
import { obstacleToPermit } from './obstacles.ts';
import { Refusal } from './refusal.ts';
import type { PastRelease } from './release-index.ts';
import type { RequestOf } from './requests.ts';
import { isUndoneBy } from './rollback-plan.ts';

/** Why this permit cannot be spent now. */
export function redemptionProblem(
  cell: Cell,
  request: RequestOf<'redeem'>,
  nowMs: number,
): Refusal | undefined {
  const past = cell.past.releases.get(request.release);
  if (past?.proof !== request.proof || past.ending.outcome !== 'permitted') {
    return new Refusal('not_found', 'the ledger holds no such permit');
  }
  if (past.redeemed) {
    return new Refusal(
      'already_redeemed',
      `the permit was redeemed by ${past.redeemed.by} at ${past.redeemed.at}`,
    );
  }
  if (nowMs >= (past.ending.expiresMs ?? 0))
    return new Refusal('conflict', 'the permit has expired');
  const obstacle =
    past.ending.timeMs < cell.controls.restoredMs
      ? 'the ledger has been restored since, and may have lost its redemption'
      : (obstacleToPermit(cell, request.release, past) ?? undoing(cell, request.release, past));
  return obstacle === undefined
    ? undefined
    : new Refusal('revoked', `the permit cannot be redeemed: ${obstacle}`);
}

function undoing(
  { controls }: Cell,
  release: string,
  { agent, resource, ending }: PastRelease,
): string | undefined {
  const deed = { agent, resource, after: ending.after, permittedMs: ending.timeMs };
  for (const { rollback, sequence } of controls.rollbacks.values()) {
    if (ending.position[0] < sequence && isUndoneBy(rollback, release, deed)) {
      return `it was undone by a rollback to revision ${rollback.revision}`;
    }
  }
  return undefined;
}
