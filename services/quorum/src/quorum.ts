import type { Decider } from '@aegis/ledger';
import { Agenda, tally, type Cell, type Draft } from '@aegis/protocol';

/** Tallies the votes. Its approval is provisional: both signers count again. */
export class Quorum implements Decider {
  private readonly agenda: Agenda;

  constructor(private readonly cell: Cell) {
    this.agenda = new Agenda(cell);
  }

  decide(nowMs: number): Iterable<Draft> {
    const { policy } = this.cell.state.versions;
    return this.agenda.review(nowMs, (release) => {
      const { result } = tally(this.cell, release);
      if (result === 'waiting' || result === release.tallied) return undefined;
      return {
        type: 'quorum.tallied',
        payload: { policy, releases: [release.ref], result },
      };
    });
  }
}
