import { ruleOn, SWARM_SERVICE, tally } from '@aegis/protocol';
import { judgePlan, judgeSwarmVote } from './cases.ts';
import { barTo, observingProblem, signingProblem } from './grounds.ts';
import type { Judges } from './hearing.ts';

const NOT_OPEN = 'no such request was open';

/**
 * The policy lens, the quorum and the Cortex key. The first two keep no index, so they may honestly
 * speak of a repeated request, which is not open here and which nobody heeds.
 */
export const VOTE_JUDGES: Judges = {
  'lens.voted': ({ releases, vote }, hearing) => {
    const { cell, found } = hearing.court;
    for (const release of cell.named(releases)) {
      found.recomputed.verdicts++;
      if (hearing.cited.writer === SWARM_SERVICE) {
        judgeSwarmVote(hearing, release, vote);
        continue;
      }
      judgePlan(hearing, release);
      const due = ruleOn(cell, release).refusals.length > 0 ? 'deny' : 'approve';
      if (vote !== due)
        hearing.object(
          'verdict',
          `the policy lens said ${vote}, and the policy says ${due}`,
          release.id,
        );
    }
  },

  'quorum.tallied': ({ releases, result }, hearing) => {
    const { cell, found } = hearing.court;
    for (const release of cell.named(releases)) {
      found.recomputed.tallies++;
      const due = tally(cell, release).result;
      if (result !== due)
        hearing.object(
          'tally',
          `the quorum announced ${result}, and the votes come to ${due}`,
          release.id,
        );
    }
  },

  'release.attested': (payload, hearing) => {
    const { cell, found } = hearing.court;
    for (const ref of payload.releases) {
      found.recomputed.attestations++;
      const release = hearing.open(ref);
      const count = release && tally(cell, release);
      const problem = count
        ? (signingProblem(hearing, release, count, payload) ??
          (payload.expires_ms > count.deadlineMs + count.permitMs
            ? 'it lasts longer than its tier allows'
            : undefined))
        : NOT_OPEN;
      hearing.object('attestation', problem && `the Cortex key attested it, but ${problem}`, ref);
    }
  },

  'release.declined': ({ releases, observed }, hearing) => {
    const { cell, found } = hearing.court;
    for (const ref of releases) {
      found.recomputed.denials++;
      const release = hearing.open(ref);
      if (release && observed !== undefined) {
        const problem = observingProblem(hearing, release, observed);
        hearing.object(
          'denial',
          problem && `the Cortex key called it observed, but ${problem}`,
          ref,
        );
        continue;
      }
      if (release && barTo(cell, release)) continue;
      hearing.object(
        'denial',
        `the Cortex key declined it, but ${release ? 'nothing stood in its way' : NOT_OPEN}`,
        ref,
      );
    }
  },
};
