import { sha256 } from '@aegis/evidence';
import type { Decider } from '@aegis/ledger';
import { formatAmount, type Charge } from '@aegis/policy';
import {
  Ballots,
  ruleOn,
  signerOf,
  subjectOf,
  verdictOf,
  type Cell,
  type Draft,
  type EventHandlers,
  type Opinion,
  type Release,
  type Store,
} from '@aegis/protocol';
import { Budgets } from './budgets.ts';

/** Keeps a verdict within a block. */
const MAX_CHARGES = 5000;

/** Votes on rates, budgets and change windows. An approval reserves its amounts until the release ends. */
export class LimitsLens implements Decider {
  private readonly ballots: Ballots;
  private readonly budgets: Budgets;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.ballots = new Ballots(cell, 'limits');
    this.budgets = new Budgets(store);
    cell.observe({
      touched: (release) => {
        // A new policy has voided the vote, and the release is charged again when it is judged again.
        if (!verdictOf(release, 'limits')) this.budgets.drop(release.id);
      },
      ended: ({ id }, { outcome, timeMs }) => {
        if (outcome === 'permitted') this.budgets.spend(id, timeMs);
        else this.budgets.drop(id);
      },
    });
  }

  readonly on: EventHandlers = {
    'lens.voted': (verdict, { writer }) => {
      if (writer !== 'lens-limits') return;
      for (const { id } of this.cell.votedOn(verdict)) {
        this.budgets.charge(id, verdict.charges ?? [], verdict.vote === 'approve');
      }
    },
  };

  decide(nowMs: number): Iterable<Draft> {
    // Approvals in this block reserve nothing until it is read back, so they are counted here.
    const promised = new Map<string, bigint>();
    return this.ballots.cast(nowMs, (release) => this.judge(release, promised, nowMs));
  }

  private judge(release: Release, promised: Map<string, bigint>, nowMs: number): Opinion {
    const { configuration } = this.cell.state;
    const requester = signerOf(this.cell, release.origin);
    if (!requester) return { vote: 'deny', reasons: ['the requester is not known'] };
    const demands = configuration.policy.limitsFor(
      subjectOf(requester, release.request, release.origin.recordedMs),
    );
    const charges = demands.charges.map((charge) => ({ ...charge, budget: budgetOf(charge) }));
    if (charges.length > MAX_CHARGES) {
      return { vote: 'deny', reasons: [`one release may draw on at most ${MAX_CHARGES} budgets`] };
    }
    // Otherwise anyone could use up a budget for a moment with requests that are bound to be denied.
    if (charges.length > 0 && ruleOn(this.cell, release).refusals.length > 0) {
      return {
        vote: 'deny',
        reasons: ['nothing is reserved for a release that the policy refuses'],
      };
    }

    const reasons = [...demands.refusals];
    for (const charge of charges) {
      const used =
        this.budgets.used(charge.budget, charge.windowMs, nowMs) +
        (promised.get(charge.budget) ?? 0n);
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
}

function budgetOf({ limit, key }: Charge): string {
  return sha256(JSON.stringify([limit, key])).slice(0, 32);
}

function describeOverspend({ limit, key, amount, max }: Charge, used: bigint): string {
  const whose = key === '' ? '' : ` for ${key}`;
  return `limit ${limit}${whose} allows ${formatAmount(max)} in its window; ${formatAmount(used)} is spent or reserved, and this asks for ${formatAmount(amount)}`;
}
