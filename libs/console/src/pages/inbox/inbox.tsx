import type { InboxAnswer, InboxItem } from '@aegis/protocol';
import type { ReactNode } from 'react';
import type { Polled } from '../../data/use-polled.ts';
import { Badge } from '../../parts/badge.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { Ago, grouped, Text } from '../../parts/text.tsx';
import { href } from '../../route.ts';
import { NewIncident } from './new-incident.tsx';

interface Props {
  inbox: Polled<InboxAnswer>;
  selected: string | undefined;
  children: ReactNode;
}

/** What is open comes from the address alone, so a list that reorders never changes what a button signs. */
export function Inbox({ inbox, selected, children }: Props): ReactNode {
  return (
    <div className={selected ? 'inbox has-selection' : 'inbox'}>
      <div className="queue">
        <div className="heading">
          <h1>Inbox</h1>
          <NewIncident />
        </div>
        <Loaded from={inbox}>
          {({ items, total }) =>
            total === 0 ? (
              <Empty>Nothing waits for a person.</Empty>
            ) : (
              <>
                <ol className="panel flush" aria-label="Waiting, gravest first">
                  {items.map((item) => (
                    <Item key={item.id} item={item} isSelected={item.id === selected} />
                  ))}
                </ol>
                {total > items.length && (
                  <p className="muted">
                    The {items.length} gravest of {grouped(total)}.{' '}
                    <a href={href('releases', { outcome: 'pending' })}>Search them all</a>
                  </p>
                )}
              </>
            )
          }
        </Loaded>
      </div>
      <div className="detail">
        {selected && (
          <a className="narrow back" href={href('inbox')}>
            ← Inbox
          </a>
        )}
        {children ??
          (!!inbox.value?.total && (
            <Empty>
              Choose one to decide it. <kbd>j</kbd> and <kbd>k</kbd> move, and <kbd>Enter</kbd>{' '}
              opens.
            </Empty>
          ))}
      </div>
    </div>
  );
}

function Item({ item, isSelected }: { item: InboxItem; isSelected: boolean }): ReactNode {
  const { id, type, threat, title, agent, why, requested_at, expires_at } = item;
  return (
    <li>
      <a
        className="row-link"
        href={href(type === 'case' ? `inbox/case/${id}` : `inbox/${id}`)}
        aria-current={isSelected}
      >
        <Badge of={threat} />
        <b>
          <Text of={title} />
        </b>
        <span className="muted">
          {agent}, <Ago at={requested_at} />
          {expires_at && (
            <>
              {' '}
              · expires <Ago at={expires_at} />
            </>
          )}
        </span>
        {why && <span className="muted">{why}</span>}
      </a>
    </li>
  );
}
