import { formatTime } from '@aegis/display';
import type { ReactNode } from 'react';
import { useSql } from '../../data/use-sql.ts';
import { Badge } from '../../parts/badge.tsx';
import { Panel, Table } from '../../parts/layout.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { grouped } from '../../parts/text.tsx';
import { href } from '../../route.ts';
import { LensVotes } from '../releases/release-table.tsx';
import { OutcomeChart, type Count } from './outcome-chart.tsx';

const HOUR = { name: 'hour', bars: 60, barSeconds: 60 };
const SPANS = [
  HOUR,
  { name: 'day', bars: 48, barSeconds: 1800 },
  { name: 'week', bars: 56, barSeconds: 3 * 3600 },
];
const POLL_MS = 15_000;

type Split = [verdicts: Record<string, string>, outcome: string, count: string, latest: string];

export function Overview({ span: asked }: { span: string | undefined }): ReactNode {
  const span = SPANS.find(({ name }) => name === asked) ?? HOUR;
  const { bars, barSeconds } = span;
  const barOf = (time: string): string => `intDiv(toUnixTimestamp(${time}), ${barSeconds})`;
  const within = `at >= toDateTime((${barOf('now()')} - ${bars - 1}) * ${barSeconds}) AND outcome != 'pending'`;
  const counts = useSql<Count>(
    `SELECT toInt32(${barOf('now()')}) - toInt32(${barOf('at')}) AS ago, outcome, count(), ${barOf('now()')}
    FROM releases WHERE ${within} GROUP BY ago, outcome`,
    POLL_MS,
  );
  const splits = useSql<Split>(
    `SELECT mapSort(verdicts) AS votes, outcome, count() AS times, argMax(id, ordinal) FROM releases
    WHERE ${within} AND arrayExists(vote -> vote != mapValues(verdicts)[1], mapValues(verdicts))
    GROUP BY votes, outcome ORDER BY times DESC LIMIT 20`,
    POLL_MS,
  );
  return (
    <>
      <div className="heading">
        <h1>Overview</h1>
        <nav className="tabs" aria-label="Span">
          {SPANS.map(({ name }) => (
            <a key={name} href={href('overview', { span: name })} aria-current={name === span.name}>
              Last {name}
            </a>
          ))}
        </nav>
      </div>
      <div className="stack">
        <Panel title="Outcomes over time">
          <Loaded from={counts}>
            {(rows) =>
              rows[0] ? (
                <OutcomeChart
                  counts={rows}
                  bars={bars}
                  timeOf={(ago) =>
                    formatTime(
                      new Date((Number(rows[0]?.[3]) - ago) * barSeconds * 1000).toISOString(),
                    )
                  }
                  barSeconds={barSeconds}
                />
              ) : (
                <Empty>No release ended in the last {span.name}.</Empty>
              )
            }
          </Loaded>
        </Panel>
        <Panel title="Where lenses disagree">
          <Loaded from={splits}>
            {(rows) =>
              rows.length === 0 ? (
                <Empty>No lenses disagreed in the last {span.name}.</Empty>
              ) : (
                <Table headings={['Votes', 'Outcome', 'Releases', 'Example']}>
                  {rows.map(([verdicts, outcome, count, latest]) => (
                    <tr key={latest}>
                      <td>
                        <LensVotes of={verdicts} />
                      </td>
                      <td>
                        <Badge of={outcome} />
                      </td>
                      <td>{grouped(Number(count))}</td>
                      <td>
                        <a className="row-link" href={href(`releases/${latest}`)}>
                          the latest
                        </a>
                      </td>
                    </tr>
                  ))}
                </Table>
              )
            }
          </Loaded>
        </Panel>
      </div>
    </>
  );
}
