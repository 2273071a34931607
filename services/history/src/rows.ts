import { changedName, type Change } from '@aegis/policy';
import { isAuthentic, isoTime, type Ending, type Release } from '@aegis/protocol';

/** The end of DateTime64's range. */
const LATEST_MS = Date.UTC(2299, 11, 31);

let lastTime = { ms: NaN, text: '' };

/** Releases come in runs with one time, so the last is kept. */
export function sqlTime(ms: number): string {
  if (ms !== lastTime.ms) lastTime = { ms, text: isoTime(Math.min(ms, LATEST_MS)).slice(0, -1) };
  return lastTime.text;
}

/** The columns of a release, in the schema's order. */
export function releaseRow(
  { id, origin, request, verdicts, votes }: Release,
  ending: Pick<Ending, 'reasons' | 'revision' | 'policy' | 'observed'> & { outcome: string },
): unknown[] {
  const voteByLens: Record<string, string> = {};
  const lensReasons: string[] = [];
  const raisedBy: string[] = [];
  for (const { lens, vote, reasons, raise } of verdicts) {
    voteByLens[lens] = vote;
    for (const reason of reasons) lensReasons.push(`${lens}: ${reason}`);
    if (raise) raisedBy.push(lens);
  }
  const approvers = votes
    .filter((vote) => vote.vote === 'approve' && isAuthentic(vote.origin))
    .map((vote) => vote.origin.agent);
  return [
    id,
    origin.agent,
    request.action,
    request.resource,
    ending.outcome,
    ending.reasons,
    sqlTime(origin.recordedMs),
    ending.revision ?? null,
    ending.policy,
    request.params ? JSON.stringify(request.params) : '{}',
    request.credential ?? '',
    request.tether ?? '',
    voteByLens,
    lensReasons,
    raisedBy,
    approvers.length > 1 ? [...new Set(approvers)] : approvers,
    ending.observed ?? false,
  ];
}

/** The last three columns of `changes`. */
export function changeColumns(change: Change): string[] {
  return 'set' in change
    ? ['set', change.set, JSON.stringify(change.document)]
    : ['delete', changedName(change), ''];
}
