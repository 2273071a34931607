import { changedName, isUnder } from '@aegis/policy';
import type { Cell } from './cell.ts';
import { CONFIG_ROOT } from './config-names.ts';
import type { Restriction } from './control-answers.ts';
import { holdingOf, type Holding, type Release } from './release.ts';
import { describeScope, inScope, type Scope } from './scope.ts';

export interface Obstacle {
  reason: string;
  /** A freeze lets a release that was open before it wait on, in case it is lifted first. */
  frozenAt?: number;
}

/** Why a release may not be permitted now, whatever its votes. Both signers and the fold ask. */
export function obstacleTo(cell: Cell, release: Release): Obstacle | undefined {
  const { controls } = cell;
  if (release.origin.recordedMs < controls.restoredMs)
    return { reason: 'it was open when the ledger was restored; ask again' };
  return obstacleFor(cell, holdingOf(release), (scope) => restricts(cell, scope, release));
}

/** As `obstacleTo`, for a permit that is yet to be redeemed or to get its lease. */
export function obstacleToPermit(
  cell: Cell,
  release: string,
  holding: Holding,
): string | undefined {
  return (
    cell.controls.revoked({ type: 'lease', id: release }) ??
    obstacleFor(cell, holding, (scope) => inScope(scope, holding.agent, holding.resource))?.reason
  );
}

/** Whether a freeze or hold of that scope stops a release. Operators must be able to mend a stopped cell. */
export function restricts(
  cell: Cell,
  scope: Scope,
  { origin: { agent }, request }: Release,
): boolean {
  if (isUnder(request.resource, CONFIG_ROOT) && cell.state.configuration.operators.has(agent))
    return false;
  return (
    inScope(scope, agent, request.resource) ||
    (request.changes ?? []).some((change) => inScope(scope, agent, changedName(change)))
  );
}

function obstacleFor(
  { controls }: Cell,
  holding: Holding,
  applies: (scope: Scope) => boolean,
): Obstacle | undefined {
  const revocation = controls.revocationOf(holding);
  if (revocation) return { reason: revocation };
  if (holding.tether !== undefined && controls.tethers.get(holding.tether)?.key !== holding.key) {
    return {
      reason: `its tether ${holding.tether} is severed, or is not one that this key opened`,
    };
  }
  for (const hold of controls.holds.values()) {
    if (applies(hold.scope))
      return {
        reason: `${describe(hold, 'held')}; an operator lifts the hold with \`aegis lift\``,
      };
  }
  for (const freeze of controls.freezes.values()) {
    if (!applies(freeze.scope)) continue;
    return {
      reason: `${describe(freeze, 'frozen')}; an operator ends the freeze with \`aegis unfreeze\``,
      frozenAt: freeze.sequence,
    };
  }
  return undefined;
}

function describe({ scope, by, at, reason }: Restriction, state: string): string {
  return `${describeScope(scope)} is ${state} by ${by} since ${at}${reason ? ` (${reason})` : ''}`;
}
