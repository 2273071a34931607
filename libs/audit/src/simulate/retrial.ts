import {
  obstacleTo,
  openRelease,
  tally,
  verdictOf,
  type Ending,
  type Opinion,
  type Release,
  type Verdict,
} from '@aegis/protocol';
import { kindOfChange, type ChangeKind, type Comparison } from './compare.ts';
import { verdictsOf, type Opinions, type Trial } from './trial.ts';

export type Trials = Record<keyof Comparison, Trial>;

/** One open release, followed under the policy of its time and under the draft. */
export class Retrial {
  /** Releases remember their ruling, so the draft needs a copy of its own. */
  private readonly copy: Release;
  private readonly wasObstructed: boolean;
  private heard: { policy: number; before: Opinions; draft: Opinions };
  private attested: Comparison | undefined;

  constructor(
    private readonly trials: Trials,
    release: Release,
  ) {
    this.copy = openRelease(release.id, release);
    this.wasObstructed = obstacleTo(trials.before.cell, release) !== undefined;
    trials.before.noteRequest(release);
    trials.draft.noteRequest(release);
    this.heard = this.hear(release);
  }

  touch(release: Release): void {
    if (this.heard.policy !== this.trials.before.cell.state.versions.policy)
      this.heard = this.hear(release);
    // By the time that it has ended, a permit may have changed the identities that it was judged with.
    this.attested = release.attestation && this.compare(release);
  }

  end(release: Release, ending: Ending): Comparison & { kind: ChangeKind | undefined } {
    const wasPermitted = ending.outcome === 'permitted';
    const comparison = (wasPermitted && this.attested) || this.compare(release);
    const kind = kindOfChange(comparison, ending, this.wasObstructed);
    this.trials.before.end(release, wasPermitted, ending);
    this.trials.draft.end(
      release,
      wasPermitted ? kind !== 'now_denied' : kind === 'now_permitted',
      ending,
    );
    return { ...comparison, kind };
  }

  private hear(release: Release): Retrial['heard'] {
    const { before, draft } = this.trials;
    this.copy.rejudgedMs = release.rejudgedMs;
    return {
      policy: before.cell.state.versions.policy,
      before: before.hear(release),
      draft: draft.hear(this.copy),
    };
  }

  private compare(release: Release): Comparison {
    const { copy, trials, heard } = this;
    const unheard = verdictsOf(heard.before, release).filter(
      ({ lens }) => !verdictOf(release, lens),
    );
    const recorded = { ...release, verdicts: [...release.verdicts, ...unheard] };
    // A lens's recorded vote stands unless the draft changes what it would say, so that its timing is no change.
    const changed = verdictsOf(heard.draft, release).filter((verdict) =>
      differs(verdict, heard.before[verdict.lens as keyof Opinions]),
    );
    copy.verdicts = [
      ...changed,
      ...recorded.verdicts.filter(({ lens }) => !changed.some((verdict) => verdict.lens === lens)),
    ];
    copy.votes = release.votes;
    const comparison = { before: trials.before.decide(recorded), draft: trials.draft.decide(copy) };
    if (copy.votes.length === 0 || comparison.draft.outcome !== 'permitted') return comparison;

    const { deadlineMs } = tally(trials.draft.cell, copy);
    if (deadlineMs >= tally(trials.before.cell, recorded).deadlineMs) return comparison;
    copy.votes = release.votes.filter(({ origin }) => origin.recordedMs < deadlineMs);
    if (trials.draft.decide(copy).outcome !== 'permitted')
      Object.assign(comparison.draft, {
        outcome: 'denied',
        reasons: ['it would have expired before it was approved'],
      });
    return comparison;
  }
}

function differs(verdict: Verdict, opinion: Opinion): boolean {
  return (
    verdict.vote !== opinion.vote ||
    verdict.raise !== opinion.raise ||
    verdict.until_ms !== opinion.until_ms
  );
}
