import type { Vote } from '@aegis/protocol';
import type { CaseView, FiledStatement, ShownRelease } from '@aegis/sdk';
import {
  facts,
  indent,
  styled,
  table,
  type Line,
  type Piece,
  type Style,
} from '../terminal/text.ts';
import { formatDeadline, formatTime } from '../terminal/units.ts';
import { conclusionLines, stageLines } from './case.ts';
import { describeLease, describeReport, outcomeLabel } from './outcome.ts';
import { requestFacts, subjectLine } from './request.ts';
import { statementLines } from './statements.ts';

const VOTE_STYLES: Record<Vote, Style> = {
  approve: 'green',
  deny: 'red',
  abstain: 'dim',
  error: 'red',
};

/** One release from request to report. A step that has not happened is left out. */
export function timeline(
  release: ShownRelease,
  statements: readonly FiledStatement[] = [],
  deliberation?: CaseView,
): Line[] {
  const { id, agent, request, requested_at, verdicts, votes, lease, redeemed, report } = release;
  const byLens = verdicts.toSorted((one, other) => (one.lens < other.lens ? -1 : 1));
  const verdictRows = byLens.flatMap(({ lens, vote, reasons, raise }) => {
    const [first = '', ...others] = raise ? ['raises the tier', ...reasons] : reasons;
    return [[lens, voteLabel(vote), first], ...others.map((reason) => ['', '', reason])];
  });
  const voteRows = votes.map(({ operator, vote, reason = '', at }) => [
    operator,
    voteLabel(vote),
    styled('dim', formatTime(at)),
    reason,
  ]);
  return [
    [styled('bold', `Release ${id}`), '  ', outcomeLabel(release)],
    ...step('Requested', requested_at, [
      [`${agent} asks to do `, subjectLine(request)].flat(),
      ...facts(requestFacts(request)),
    ]),
    ...step(
      'Deliberation',
      undefined,
      deliberation ? [...stageLines(deliberation), '', ...conclusionLines(deliberation)] : [],
    ),
    ...step('Lenses', undefined, table(verdictRows)),
    ...step('People', undefined, table(voteRows)),
    ...outcomeStep(release),
    ...step('Lease', undefined, lease ? [describeLease(lease)] : []),
    ...step('Redeemed', redeemed?.at, redeemed ? [`by ${redeemed.by}`] : []),
    ...step('Reported', report?.at, report ? [describeReport(report)] : []),
    ...step('Statements', undefined, statementLines(statements)),
  ];
}

function outcomeStep(release: ShownRelease): Line[] {
  const { outcome, reasons, expires_at, ended_at, revision, observed } = release;
  if (outcome === 'pending') {
    const expiry = expires_at ? [`It expires at ${formatDeadline(expires_at)}.`] : [];
    return step('Missing', undefined, [...reasons, ...expiry]);
  }
  const signed = outcome === 'permitted' ? ', signed by the Cortex key and the AEGIS key' : '';
  return step('Outcome', ended_at, [
    [outcomeLabel(release), signed],
    ...reasons,
    ...(observed ? ['Only observing rules deny it, so a gateway lets it through.'] : []),
    ...(revision === undefined ? [] : [`It made revision ${revision}.`]),
  ]);
}

function step(title: string, at: string | undefined, lines: Line[]): Line[] {
  if (lines.length === 0) return [];
  const time = at === undefined ? [] : ['  ', styled('dim', formatTime(at))];
  return ['', [styled('cyan', title), ...time], ...indent(lines)];
}

export function voteLabel(vote: Vote): Piece {
  return styled(VOTE_STYLES[vote], vote);
}
