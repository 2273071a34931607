import type { Ending } from '@aegis/protocol';
import type { Decision } from './trial.ts';

export type ChangeKind =
  'now_denied' | 'now_permitted' | 'now_needs_people' | 'no_longer_needs_people' | 'unknown';

/** A release that the draft would have decided otherwise. */
export interface Change {
  kind: ChangeKind;
  id: string;
  at: string;
  agent: string;
  action: string;
  resource: string;
  was: Omit<Decision, 'outcome'> & Pick<Ending, 'outcome'>;
  draft: Decision;
}

/** One release under the policy of its time and under the draft, both with the votes that were cast. */
export interface Comparison {
  before: Decision;
  draft: Decision;
}

/** @param wasObstructed A freeze, hold or revocation stood in its way, as it would under any policy. */
export function kindOfChange(
  { before, draft }: Comparison,
  { outcome }: Ending,
  wasObstructed: boolean,
): ChangeKind | undefined {
  if (outcome === 'permitted') {
    if (draft.outcome === 'permitted')
      return before.people > 0 && draft.people === 0 ? 'no_longer_needs_people' : undefined;
    if (draft.outcome === before.outcome) return undefined;
    return draft.outcome === 'denied' ? 'now_denied' : waiting(draft);
  }
  // Where the policy of the time was met, something else ended the release.
  if (wasObstructed || before.outcome === 'permitted' || draft.outcome === 'denied')
    return undefined;
  if (draft.outcome === 'permitted') return 'now_permitted';
  return before.outcome === 'denied' ? waiting(draft) : undefined;
}

function waiting({ outcome }: Decision): ChangeKind {
  return outcome === 'pending' ? 'now_needs_people' : 'unknown';
}
