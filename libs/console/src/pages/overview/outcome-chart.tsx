import { formatDuration } from '@aegis/display';
import type { ReactNode } from 'react';
import { grouped } from '../../parts/text.tsx';
import { href } from '../../route.ts';

/** The rare ones first, since small counts are easiest to compare on the baseline. */
const OUTCOMES = ['denied', 'expired', 'cancelled', 'permitted'];

export type Count = [
  barsAgo: number | string,
  outcome: string,
  count: string,
  presentBar: number | string,
];

interface Props {
  counts: Count[];
  bars: number;
  barSeconds: number;
  timeOf: (barsAgo: number) => string;
}

export function OutcomeChart({ counts, bars, barSeconds, timeOf }: Props): ReactNode {
  const sum = (outcome?: string, ago?: number): number =>
    counts
      .filter(
        (row) => (outcome ?? row[1]) === row[1] && (ago === undefined || ago === Number(row[0])),
      )
      .reduce((total, row) => total + Number(row[2]), 0);
  const agos = Array.from({ length: bars }, (_, index) => bars - 1 - index);
  const peak = Math.max(...agos.map((ago) => sum(undefined, ago)));
  return (
    <>
      <div className="totals">
        {OUTCOMES.toReversed().map((outcome) => (
          <a key={outcome} href={href('releases', { outcome })}>
            <b>{grouped(sum(outcome))}</b>
            <span>
              <i className={outcome} /> {outcome}
            </span>
          </a>
        ))}
      </div>
      <div className="axis">
        {grouped(peak)} in {formatDuration(barSeconds * 1000)}
      </div>
      <div className="chart" role="img" aria-label="Releases by outcome, oldest on the left">
        {agos.map((ago) => (
          <div
            key={ago}
            title={[
              timeOf(ago),
              ...OUTCOMES.map((outcome) => `${sum(outcome, ago)} ${outcome}`),
            ].join('\n')}
          >
            {OUTCOMES.map((outcome) => {
              const count = sum(outcome, ago);
              return (
                count > 0 && (
                  <i
                    key={outcome}
                    className={outcome}
                    style={{ height: `${(100 * count) / peak}%` }}
                  />
                )
              );
            })}
          </div>
        ))}
      </div>
      <div className="axis">
        <span>{timeOf(bars - 1)}</span>
        <span>now</span>
      </div>
    </>
  );
}
