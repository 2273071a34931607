import type { Decider } from '@aegis/ledger';
import {
  Ballots,
  Budgets,
  limitsOpinion,
  verdictOf,
  type Cell,
  type Draft,
  type EventHandlers,
  type Store,
} from '@aegis/protocol';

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
      ended: ({ id }, { outcome, observed, timeMs }) => {
        // A gateway carries out what is only observed.
        if (outcome === 'permitted' || observed) this.budgets.spend(id, timeMs);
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
    return this.ballots.cast(nowMs, (release) =>
      limitsOpinion(this.cell, this.budgets, release, nowMs, promised),
    );
  }
}
