import type { Observation, Observed, ViolationCheck } from '@aegis/verifier/export';

/** A report lists this many of each kind, and counts the rest. */
const MOST_LISTED = 1000;

export class ObservationList<Kind extends string = string> implements Observed<Kind> {
  count = 0;
  readonly listed: Observation<Kind>[] = [];

  add(observation: Observation<Kind>): void {
    if (this.count++ < MOST_LISTED) this.listed.push(observation);
  }

  /** Decisions are judged in the order of their makers' reading, and reported in the ledger's. */
  sorted(): Observed<Kind> {
    const listed = this.listed.toSorted(
      (one, other) => (one.sequence ?? 0) - (other.sequence ?? 0),
    );
    return { count: this.count, listed };
  }
}

/** All that an audit has found so far. */
export class Observations {
  /** A decision that should have been recomputed could not be. */
  isIncomplete = false;
  readonly violations = new ObservationList<ViolationCheck>();
  readonly notRecomputed = new ObservationList<
    'erased' | 'withheld' | 'before_range' | 'too_late'
  >();
  /** No breach of a rule, but what an auditor would want to ask about. */
  readonly notices = new ObservationList();
  readonly recomputed = {
    signatures: 0,
    verdicts: 0,
    cases: 0,
    tallies: 0,
    attestations: 0,
    permits: 0,
    denials: 0,
    redemptions: 0,
    leases: 0,
    stops: 0,
    severs: 0,
    rollbacks: 0,
    recoveries: 0,
  };
}
