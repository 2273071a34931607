import type { Tag } from '@aegis/protocol';
import type { ReactNode } from 'react';
import { sqlTime, useSql } from '../../data/use-sql.ts';
import { Badge } from '../../parts/badge.tsx';
import { Loaded } from '../../parts/notices.tsx';
import { Ago, Text } from '../../parts/text.tsx';

const LISTED = 15;

type Row = [
  revision: string,
  at: string,
  agent: string,
  first: string,
  changes: string,
  kind: string,
];

interface Props {
  revision: number;
  head: number;
  tags: Tag[];
  hrefOf: (revision: number) => string;
}

/** The revisions around the chosen one. They come from history, and the page works without them. */
export function RevisionList({ revision, head, tags, hrefOf }: Props): ReactNode {
  const last = Math.min(head, (Math.floor(revision / 5) + 2) * 5);
  const rows = useSql<Row>(
    `SELECT revision, ${sqlTime('min(at)')}, any(agent), min(resource), count(), any(change) FROM changes
    WHERE revision > ${last - LISTED} AND revision <= ${last} GROUP BY revision ORDER BY revision DESC`,
  );
  return (
    <Loaded from={rows}>
      {(listed) => (
        <ol className="panel flush revisions" aria-label="Revisions">
          {listed.map(([number, at, agent, first, changes, kind]) => (
            <li key={number}>
              <a
                className="row-link"
                href={hrefOf(Number(number))}
                aria-current={Number(number) === revision}
              >
                <code>{number}</code>
                <b>
                  <Text of={kind === 'rollback' ? 'rollback' : first} />
                  {Number(changes) > 1 && ` and ${Number(changes) - 1} more`}
                </b>
                <span className="muted">
                  {agent}, <Ago at={at} />{' '}
                  {tags.map(
                    (tag) =>
                      tag.revision === Number(number) && (
                        <Badge key={tag.name} of={tag.name} tone="plain" />
                      ),
                  )}
                </span>
              </a>
            </li>
          ))}
        </ol>
      )}
    </Loaded>
  );
}
