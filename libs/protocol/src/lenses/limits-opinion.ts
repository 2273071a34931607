import { sha256 } from '@aegis/evidence';
import { formatAmount, type Charge } from '@aegis/policy';
import type { Cell } from '../cell.ts';
import type { Opinion } from '../lens.ts';
import type { Release } from '../release.ts';
import { ruleOn, signerOf, subjectOf } from '../ruling.ts';
import type { Budgets } from './budgets.ts';

/** Keeps a verdict within a block. */
const MAX_CHARGES = 5000;

/**
 * What the limits lens says of a release.
 * @param promised Approved amounts that `budgets` does not hold yet. An approval adds its own.
 */
export function limitsOpinion(
  cell: Cell,
  budgets: Budgets,
  release: Release,
  nowMs: number,
  promised = new Map<string, bigint>(),
): Opinion {
  const { configuration } = cell.state;
  const requester = signerOf(cell, release.origin);
  if (!requester) return { vote: 'deny', reasons: ['the requester is not known'] };
  const demands = configuration.policy.limitsFor(
    subjectOf(requester, release.request, release.origin.recordedMs),
  );
  const charges = demands.charges.map((charge) => ({ ...charge, budget: budgetOf(charge) }));
  if (charges.length > MAX_CHARGES) {
    return { vote: 'deny', reasons: [`one release may draw on at most ${MAX_CHARGES} budgets`] };
  }
  // Otherwise anyone could use up a budget for a moment with requests that are bound to be denied.
  const ruling = charges.length > 0 ? ruleOn(cell, release) : undefined;
  if (ruling?.refusals.length && !ruling.tiersIfObserved) {
    return {
      vote: 'deny',
      reasons: ['nothing is reserved for a release that the policy refuses'],
    };
  }

  const reasons = [...demands.refusals];
  for (const charge of charges) {
    const used =
      budgets.used(charge.budget, charge.windowMs, nowMs) + (promised.get(charge.budget) ?? 0n);
    if (used + charge.amount > charge.max) reasons.push(describeOverspend(charge, used));
  }
  if (reasons.length === 0) {
    for (const { budget, amount } of charges)
      promised.set(budget, (promised.get(budget) ?? 0n) + amount);
  }
  return {
    vote: reasons.length > 0 ? 'deny' : 'approve',
    reasons,
    until_ms: reasons.length > 0 ? undefined : demands.untilMs,
    charges:
      charges.length === 0
        ? undefined
        : charges.map(({ budget, amount, max, windowMs }) => ({
            budget,
            // Past the maximum, the excess changes no later vote.
            millionths: String(amount > max ? max : amount),
            window_ms: windowMs,
          })),
  };
}

function budgetOf({ limit, key }: Charge): string {
  return sha256(JSON.stringify([limit, key])).slice(0, 32);
}

function describeOverspend({ limit, key, amount, max }: Charge, used: bigint): string {
  const whose = key === '' ? '' : ` for ${key}`;
  return `limit ${limit}${whose} allows ${formatAmount(max)} in its window; ${formatAmount(used)} is spent or reserved, and this asks for ${formatAmount(amount)}`;
}
