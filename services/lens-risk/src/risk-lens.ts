import type { Decider } from '@aegis/ledger';
import { Ballots, Habits, riskOpinion, type Cell, type Draft, type Store } from '@aegis/protocol';

/** Screens each release against its requester's past. It never denies; enough signals raise the tier. */
export class RiskLens implements Decider {
  private readonly ballots: Ballots;
  private readonly habits: Habits;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.ballots = new Ballots(cell, 'risk');
    this.habits = new Habits(store);
    cell.observe({
      opened: (release) => this.habits.noteRequest(release),
      ended: (release, { outcome }) => {
        if (outcome === 'permitted') this.habits.notePermit(release);
      },
    });
  }

  decide(nowMs: number): Iterable<Draft> {
    return this.ballots.cast(nowMs, (release) => riskOpinion(this.cell, this.habits, release));
  }
}
