import type { Decider } from '@aegis/ledger';
import { Ballots, ruleOn, type Cell, type Draft } from '@aegis/protocol';

/** Puts on the record which rules a release falls under, or why the policy refuses it. */
export class PolicyLens implements Decider {
  private readonly ballots: Ballots;

  constructor(private readonly cell: Cell) {
    this.ballots = new Ballots(cell, 'policy');
  }

  decide(nowMs: number): Iterable<Draft> {
    return this.ballots.cast(nowMs, (release) => {
      const { rules, refusals } = ruleOn(this.cell, release);
      return refusals.length > 0
        ? { vote: 'deny', reasons: [...refusals] }
        : { vote: 'approve', reasons: rules.map((rule) => `rule ${rule}`) };
    });
  }
}
