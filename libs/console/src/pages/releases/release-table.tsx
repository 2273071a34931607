import { formatTime } from '@aegis/display';
import type { LoggedRelease } from '@aegis/protocol';
import { memo, useState, type ReactNode } from 'react';
import { Badge, toneOf } from '../../parts/badge.tsx';
import { Table } from '../../parts/layout.tsx';
import { Text } from '../../parts/text.tsx';
import { href, type Query } from '../../route.ts';

const MARKS = new Map([
  ['approve', '✓'],
  ['deny', '✕'],
  ['abstain', '–'],
]);

interface Props {
  releases: LoggedRelease[];
  hasOlder: boolean;
  asked: Query;
}

/** Its rows hold still under the pointer and the keyboard, so that a click opens the one that was meant. */
export function ReleaseTable({ releases, hasOlder, asked }: Props): ReactNode {
  const [held, setHeld] = useState<LoggedRelease[]>();
  const shown = held ?? releases;
  const hold = (): void => setHeld(shown);
  const letGo = (): void => setHeld(undefined);
  const before = shown.at(-1)?.cursor.toString();
  return (
    <div
      className="panel flush"
      onPointerDown={hold}
      onPointerMove={hold}
      onPointerLeave={letGo}
      onFocus={hold}
      onBlur={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget) || letGo()
      }
    >
      {held && held[0]?.id !== releases[0]?.id && (
        <button className="newer" onClick={() => setHeld(releases)}>
          Show newer releases
        </button>
      )}
      <Table
        className="releases"
        headings={['Time (UTC)?', 'Outcome', 'Agent?', 'Action', 'Resource', 'Lenses?', 'Why?']}
      >
        {shown.map((release) => (
          <Row key={release.id} release={release} />
        ))}
      </Table>
      {(hasOlder || asked.before) && (
        <div className="pager">
          {asked.before && <a href={href('releases', { ...asked, before: '' })}>Newest</a>}
          {hasOlder && <a href={href('releases', { ...asked, before })}>Older</a>}
        </div>
      )}
    </div>
  );
}

const Row = memo(function Row({ release }: { release: LoggedRelease }): ReactNode {
  const { id, at, outcome, agent, action, resource, verdicts, reasons, approvers } = release;
  const why = reasons[0] ?? (approvers.length > 0 ? `approved by ${approvers.join(', ')}` : '');
  return (
    <tr>
      <td className="wide muted">{formatTime(at).replace(' UTC', '')}</td>
      <td>
        <Badge of={release.observed ? 'observed' : outcome} />
      </td>
      <td className="wide">{agent}</td>
      <td>
        <Text of={action} />
      </td>
      <td>
        <a className="row-link" href={href(`releases/${id}`)}>
          <Text of={resource} />
        </a>
      </td>
      <td className="wide">
        <LensVotes of={verdicts} />
      </td>
      <td className="wide muted">
        <Text of={why} />
      </td>
    </tr>
  );
});

export function LensVotes({ of }: { of: Record<string, string> }): ReactNode {
  return Object.keys(of)
    .sort()
    .map((lens) => {
      const vote = of[lens] ?? '';
      return (
        <span key={lens} className={`vote ${toneOf(vote)}`} title={`${lens}: ${vote}`}>
          {MARKS.get(vote) ?? '!'} {lens}
        </span>
      );
    });
}
