import { Agenda } from './agenda.ts';
import { boundReasons } from './bounds.ts';
import type { Cell } from './cell.ts';
import type { Draft, Payload } from './events.ts';
import { verdictOf, type Release } from './release.ts';

export type Opinion = Omit<Payload<'lens.voted'>, 'releases' | 'policy'>;

/** Casts one lens's vote on each open release, once under each policy version. */
export class Ballots {
  private readonly agenda: Agenda;

  constructor(
    private readonly cell: Cell,
    private readonly lens: string,
  ) {
    this.agenda = new Agenda(cell);
  }

  cast(nowMs: number, judge: (release: Release) => Opinion): Iterable<Draft> {
    return this.agenda.review(nowMs, (release) => {
      // A quarantined lens never reads its own vote back, and would cast it without end.
      if (verdictOf(release, this.lens) || this.cell.roster.isQuarantined(this.lens))
        return undefined;
      return voteDraft(this.cell, release, judge(release));
    });
  }
}

export function voteDraft(
  cell: Cell,
  release: Release,
  { vote, reasons, raise, until_ms, charges }: Opinion,
): Draft {
  return {
    type: 'lens.voted',
    payload: {
      charges,
      policy: cell.state.versions.policy,
      raise,
      reasons: boundReasons(reasons),
      releases: [release.ref],
      until_ms,
      vote,
    },
  };
}
