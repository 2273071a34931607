import type { LeaseAnswer } from '@aegis/protocol';
import type { ReleaseResult, Report } from '@aegis/sdk';
import type { Context } from '../context.ts';
import { EXIT, type ExitCode } from '../errors.ts';
import {
  facts,
  indent,
  styled,
  type Fact,
  type Line,
  type Piece,
  type Style,
} from '../terminal/text.ts';
import { formatDeadline, formatTime } from '../terminal/units.ts';

type Outcome = ReleaseResult['outcome'];

const OUTCOMES: Record<Outcome, { mark: string; style: Style; exitCode: ExitCode }> = {
  permitted: { mark: '✓', style: 'green', exitCode: EXIT.done },
  pending: { mark: '…', style: 'yellow', exitCode: EXIT.pending },
  denied: { mark: '✗', style: 'red', exitCode: EXIT.denied },
  expired: { mark: '✗', style: 'red', exitCode: EXIT.denied },
  cancelled: { mark: '✗', style: 'red', exitCode: EXIT.denied },
};

export function exitCodeOf({ outcome }: ReleaseResult): ExitCode {
  return OUTCOMES[outcome].exitCode;
}

export function outcomeLabel({
  outcome,
  observed,
}: {
  outcome: Outcome;
  observed?: boolean | undefined;
}): Piece {
  if (observed) return styled('yellow', '✗ denied (observed)');
  const { mark, style } = OUTCOMES[outcome];
  return styled(style, `${mark} ${outcome}`);
}

/** A release for --json. The permit goes to a file, and a credential only where it is asked for. */
export function releaseJson(release: ReleaseResult): object {
  const { permit, credential, observation, ...rest } = release;
  return rest;
}

export function outcomeLines(release: ReleaseResult, subject: Line, more: Fact[] = []): Line[] {
  const { id, outcome, reasons, replayed, revision, expires_at, lease, report } = release;
  return [
    [outcomeLabel(release), '  ', subject].flat(),
    ...indent(
      facts([
        ['release', id],
        ['replayed', replayed ? 'this key was used before, and this is that release' : undefined],
        [outcome === 'pending' ? 'missing' : 'reason', ...reasons],
        [
          'observed',
          release.observed && 'only observing rules deny it, so a gateway lets it through',
        ],
        ['swarm', release.waiting_for === 'swarm' ? 'it has yet to vote' : undefined],
        ['expires', expires_at && formatDeadline(expires_at)],
        ['revision', revision?.toString()],
        ['lease', lease && describeLease(lease)],
        ['reported', report && `${describeReport(report)}, at ${formatTime(report.at)}`],
        ...more,
      ]),
    ),
  ];
}

/** What a person can do about a release that is still pending. */
export function nextSteps({ suggest }: Context, release: ReleaseResult): Line[] {
  const { id, outcome, waiting_for } = release;
  if (outcome !== 'pending') return [];
  const steps: Fact[] = [
    waiting_for === 'services'
      ? ['To see why:', suggest('status')]
      : ['To decide:', suggest(`approve ${id}`), suggest(`reject ${id}`)],
    ['To wait:', suggest(`wait ${id}`)],
  ];
  return ['', ...facts(steps)];
}

export function describeLease(lease: LeaseAnswer): string {
  const wasGiven = lease.status !== 'pending' && lease.status !== 'refused';
  const warning =
    wasGiven && lease.recallable === false ? '; a stored secret cannot be recalled' : '';
  return describeLeaseStatus(lease) + warning;
}

function describeLeaseStatus({ status, expires_at, reason }: LeaseAnswer): string {
  if (status === 'pending') return 'custody has not answered yet';
  if (status === 'active' && expires_at) return `active until ${formatDeadline(expires_at)}`;
  return reason ? `${status}: ${reason}` : status;
}

export function describeReport({ status, detail }: Report): string {
  return detail ? `${status}: ${detail}` : status;
}
