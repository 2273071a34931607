import { changedName } from '@aegis/policy';
import {
  authenticSigner,
  cancellerOf,
  redemptionProblem,
  revisionConflict,
  tally,
  type Payload,
  type Release,
  type Tally,
} from '@aegis/protocol';
import { barTo, observingProblem, signingProblem } from './grounds.ts';
import type { Hearing, Judges } from './hearing.ts';

const NOT_OPEN = 'no such request was open: it had ended already, or was never made';

/** How the AEGIS key ends releases and spends permits. */
export const ENDING_JUDGES: Judges = {
  'release.permitted': (payload, hearing) => {
    const { cell, found, onEnding } = hearing.court;
    for (const ref of payload.releases) {
      found.recomputed.permits++;
      const release = hearing.isFirst('end', ref) ? hearing.open(ref) : undefined;
      const count = release && tally(cell, release);
      const problem = count ? permitProblem(hearing, release, count, payload) : NOT_OPEN;
      const isRollback = release?.request.operation?.type === 'rollback';
      if (isRollback) found.recomputed.rollbacks++;
      hearing.object(
        isRollback ? 'rollback' : 'permit',
        problem && `the AEGIS key permitted it, but ${problem}`,
        ref,
      );
      if (!count) continue;
      onEnding?.(
        release,
        count,
        { outcome: 'permitted', reasons: [], timeMs: hearing.timeMs },
        hearing.cited,
      );
      hearing.revision = payload.revision ?? hearing.revision;
      for (const change of release.request.changes ?? [])
        hearing.changedAt.set(changedName(change), hearing.revision);
    }
  },

  'release.refused': ({ releases, outcome, reasons, observed }, hearing) => {
    const { cell, found, onEnding } = hearing.court;
    for (const ref of releases) {
      found.recomputed.denials++;
      const release = hearing.isFirst('end', ref) ? hearing.open(ref) : undefined;
      const count = release && tally(cell, release);
      const problem = count
        ? refusalProblem(hearing, release, count, { outcome, observed })
        : NOT_OPEN;
      hearing.object(
        'denial',
        problem && `the AEGIS key ended it as ${outcome}, but ${problem}`,
        ref,
      );
      if (count)
        onEnding?.(release, count, { outcome, reasons, timeMs: hearing.timeMs }, hearing.cited);
    }
  },

  'release.repeated': ({ release }, hearing) => {
    if (hearing.court.cell.open.has(release))
      hearing.object(
        'denial',
        'the AEGIS key dropped it as a repeat, but it had not ended before',
        release,
      );
  },

  'permit.redeemed': ({ release, redemption, by }, hearing) => {
    const { books, found } = hearing.court;
    found.recomputed.redemptions++;
    const asked = books.redemptions.get(redemption);
    const problem =
      asked?.request.release !== release || asked.origin.agent !== by
        ? `${by} had not asked for that`
        : hearing.isFirst('redeem', release)
          ? whyNotRedeem(hearing, redemption)
          : 'the same block had spent it already';
    hearing.object(
      'redemption',
      problem && `the AEGIS key let ${by} redeem it, but ${problem}`,
      release,
    );
  },

  'redemption.refused': ({ release, redemption }, hearing) => {
    hearing.court.found.recomputed.redemptions++;
    if (whyNotRedeem(hearing, redemption) === undefined)
      hearing.object(
        'redemption',
        'the AEGIS key refused to redeem it, but the permit was good',
        release,
      );
  },
};

function permitProblem(
  hearing: Hearing,
  release: Release,
  count: Tally,
  payload: Payload<'release.permitted'>,
): string | undefined {
  const { cell, books } = hearing.court;
  const problem = signingProblem(hearing, release, count, payload);
  if (problem) return problem;
  if (release.attestation?.config !== payload.config || release.declined)
    return 'the Cortex key had not attested it';
  const canceller = cancellerOf(cell, release);
  if (canceller) return `${canceller.name} had cancelled it`;
  const conflict = revisionConflict(cell, release, hearing);
  if (conflict) return `the state was no longer at the revision that it required: ${conflict}`;
  if (books.relayedStops.size > 0) return 'a stop that custody had relayed was still unanswered';
  return payload.expires_ms > hearing.timeMs + count.permitMs
    ? 'it lasts longer than its tier allows'
    : undefined;
}

function refusalProblem(
  hearing: Hearing,
  release: Release,
  count: Tally,
  { outcome, observed }: Pick<Payload<'release.refused'>, 'outcome' | 'observed'>,
): string | undefined {
  const { cell } = hearing.court;
  if (observed !== undefined) {
    const problem =
      observingProblem(hearing, release, observed) ??
      (release.observation?.config === observed ? undefined : 'the Cortex key had not said so');
    return problem && `it called it observed, and ${problem}`;
  }
  if (outcome === 'cancelled')
    return cancellerOf(cell, release) ? undefined : 'nobody with standing had cancelled it';
  if (outcome === 'expired')
    return hearing.timeMs >= count.deadlineMs ? undefined : 'its time had not run out';
  const hasGrounds =
    count.denials.length > 0 ||
    release.declined ||
    revisionConflict(cell, release, hearing) ||
    barTo(cell, release);
  return hasGrounds ? undefined : 'no vote, rule or stop denied it';
}

function whyNotRedeem(
  { court: { cell, books }, timeMs }: Hearing,
  redemption: string,
): string | undefined {
  const asked = books.redemptions.get(redemption);
  if (!asked || !authenticSigner(cell, asked.origin)) return 'nobody had validly asked for that';
  return redemptionProblem(cell, asked.request, timeMs)?.message;
}
