import { formatDuration } from '@aegis/display';
import { useState, type ReactNode } from 'react';
import { usePolled, type Polled } from '../../data/use-polled.ts';
import { Badge } from '../../parts/badge.tsx';
import { onSubmit } from '../../parts/forms.tsx';
import { Paged, Panel, Table } from '../../parts/layout.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { Ago, ShortId, Text } from '../../parts/text.tsx';
import { go, href } from '../../route.ts';
import { useSession } from '../../session/session.ts';
import { Revoke } from './stops.tsx';

const POLL_MS = 3000;
export const ROWS_PER_PAGE = 10;

export function Leases({ agent }: { agent: string | undefined }): ReactNode {
  const { query } = useSession();
  const [after, setAfter] = useState<number>();
  const page = usePolled(
    async () => {
      const { leases, next } = await query({ kind: 'leases', agent, after });
      return { rows: leases.filter(({ status }) => status !== 'ended'), next };
    },
    [agent, after],
    POLL_MS,
  );
  const search = (
    <form role="search" onSubmit={onSubmit((fields) => go('fleet', fields))}>
      <input
        name="agent"
        aria-label="Leases of one agent"
        placeholder="Of one agent"
        defaultValue={agent}
      />
    </form>
  );
  return (
    <Panel title="Leases" aside={search}>
      <Rows
        page={page}
        noun="live leases"
        cursor={after}
        onCursor={setAfter}
        headings={['Status', 'Agent', 'Credential?', 'For', 'Expires?', '']}
      >
        {({ id, release, status, agent: holder, credential, action, resource, expires_at }) => (
          <tr key={id}>
            <td>
              <Badge of={status} />
            </td>
            <td>{holder}</td>
            <td className="wide">{credential}</td>
            <td>
              <a href={href(`releases/${release}`)}>
                <Text of={action} /> on <Text of={resource} />
              </a>
            </td>
            <td className="wide">
              <Ago at={expires_at} />
            </td>
            <td className="end">
              <Revoke
                target={{ type: 'lease', id: release }}
                about={`${holder}'s lease of ${credential} for ${resource}`}
              />
            </td>
          </tr>
        )}
      </Rows>
    </Panel>
  );
}

export function Tethers(): ReactNode {
  const { query } = useSession();
  const [offset, setOffset] = useState<number>();
  const page = usePolled(
    () => query({ kind: 'tethers', offset }).then(({ tethers, next }) => ({ rows: tethers, next })),
    [offset],
    POLL_MS,
  );
  return (
    <Panel title="Tethers">
      <Rows
        page={page}
        noun="tethers"
        cursor={offset}
        onCursor={setOffset}
        headings={['Agent', 'Instance', 'Silent for', 'Opened?', '']}
      >
        {({ id, agent, instance, silent_ms, ttl_ms, opened_at }) => (
          <tr key={id}>
            <td>{agent}</td>
            <td>{instance ? <Text of={instance} /> : <ShortId of={id} />}</td>
            <td>
              <Badge
                of={`${formatDuration(silent_ms)} of ${formatDuration(ttl_ms)}`}
                tone={silent_ms > ttl_ms / 2 ? 'warn' : 'good'}
              />
            </td>
            <td className="wide">
              <Ago at={opened_at} />
            </td>
            <td className="end">
              <Revoke
                target={{ type: 'tether', id }}
                about={`${agent}'s tether ${instance ?? id}, and its leases`}
              />
            </td>
          </tr>
        )}
      </Rows>
    </Panel>
  );
}

export function SignIns(): ReactNode {
  const { query, publicKey } = useSession();
  const page = usePolled(
    () => query({ kind: 'sign_ins' }).then(({ sign_ins }) => ({ rows: sign_ins })),
    [],
    POLL_MS,
  );
  return (
    <Panel title="Signed-in browsers">
      <Rows page={page} noun="browsers" headings={['Operator', 'Key', 'Since?', 'Ends', '']}>
        {({ operator, key, opened_at, expires_at }) => (
          <tr key={`${operator} ${key}`}>
            <td>{operator}</td>
            <td>
              <ShortId of={key} /> {key === publicKey && <span className="muted">this one</span>}
            </td>
            <td className="wide">
              <Ago at={opened_at} />
            </td>
            <td>
              <Ago at={expires_at} />
            </td>
            <td className="end">
              <Revoke
                target={{ type: 'key', id: key }}
                about={`${operator}'s browser key ${key.slice(0, 8)}, and its votes on open releases`}
              />
            </td>
          </tr>
        )}
      </Rows>
    </Panel>
  );
}

/** Holds one of the cell's pages at a time, however large the fleet is. */
function Rows<Row>(props: {
  page: Polled<{ rows: Row[]; next?: number | undefined }>;
  noun: string;
  headings: string[];
  cursor?: number | undefined;
  onCursor?: (cursor: number | undefined) => void;
  children: (row: Row) => ReactNode;
}): ReactNode {
  const { page, noun, headings, cursor, onCursor, children } = props;
  return (
    <Loaded from={page}>
      {({ rows, next }) => (
        <>
          {rows.length === 0 ? (
            <Empty>No {noun}.</Empty>
          ) : (
            <Paged
              key={cursor}
              items={rows}
              size={ROWS_PER_PAGE}
              noun={next === undefined ? noun : `${noun}, and more`}
            >
              {(shown) => <Table headings={headings}>{shown.map(children)}</Table>}
            </Paged>
          )}
          {(cursor ?? next) !== undefined && (
            <div className="pager">
              {cursor !== undefined && (
                <button onClick={() => onCursor?.(undefined)}>From the first</button>
              )}
              {next !== undefined && (
                <button onClick={() => onCursor?.(next)}>Further {noun}</button>
              )}
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
