import { LOGGED_OUTCOMES } from '@aegis/protocol';
import { useState, type ReactNode } from 'react';
import { usePolled } from '../../data/use-polled.ts';
import { Field, onSubmit } from '../../parts/forms.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { grouped } from '../../parts/text.tsx';
import { go, href, type Query } from '../../route.ts';
import { useSession } from '../../session/session.ts';
import { nextFeed, type Feed } from './feed.ts';
import { ReleaseTable } from './release-table.tsx';

/** Each query makes the history service insert what it has gathered. */
const POLL_MS = 1000;

export function Releases({ query: asked }: { query: Query }): ReactNode {
  const { query } = useSession();
  const [isPaused, setPaused] = useState(false);
  const filter = filterOf(asked);
  const isLive = !isPaused && filter.before === undefined;
  const feed = usePolled<Feed>(
    (last) =>
      isPaused && last
        ? Promise.resolve(last)
        : nextFeed((search) => query({ ...search, kind: 'releases' }), filter, last),
    [filter],
    isLive ? POLL_MS : undefined,
  );
  const { through, perSecond } = feed.value ?? {};
  const isFiltered = Object.values(asked).some(Boolean);
  const pause = (): void => {
    if (isPaused) feed.refresh();
    setPaused(!isPaused);
  };
  return (
    <>
      <div className="heading">
        <h1>Releases</h1>
        <span className="muted">
          {through !== undefined && `${grouped(through)} ended`}
          {isLive && !!perSecond && `, about ${grouped(Math.ceil(perSecond))} a second`}
        </span>
        {filter.before === undefined && (
          <button onClick={pause}>{isPaused ? 'Resume' : 'Pause'}</button>
        )}
      </div>
      <Filters key={href('', asked)} asked={asked} isFiltered={isFiltered} />
      <Loaded from={feed}>
        {({ releases, hasOlder }) =>
          releases.length === 0 ? (
            <Empty>
              {isFiltered ? 'No release matches.' : 'No release has ended yet. Ask for one with '}
              {!isFiltered && <code>aegis release deploy dev/web</code>}
            </Empty>
          ) : (
            <ReleaseTable
              key={href('', asked)}
              releases={releases}
              hasOlder={hasOlder}
              asked={asked}
            />
          )
        }
      </Loaded>
    </>
  );
}

function filterOf({
  agent,
  action,
  resource,
  outcome,
  since,
  until,
  before,
}: Query): Parameters<typeof nextFeed>[1] {
  const timeMs = (time?: string): number | undefined => (time ? Date.parse(`${time}Z`) : undefined);
  return {
    agent,
    action,
    resource: resource?.replace(/\/$/, ''),
    outcome: LOGGED_OUTCOMES.find((known) => known === outcome),
    since_ms: timeMs(since),
    until_ms: timeMs(until),
    before: before ? Number(before) : undefined,
  };
}

function Filters({ asked, isFiltered }: { asked: Query; isFiltered: boolean }): ReactNode {
  return (
    <form className="filters" role="search" onSubmit={onSubmit((fields) => go('releases', fields))}>
      <Field label="Agent" name="agent" defaultValue={asked.agent} />
      <Field label="Action" name="action" defaultValue={asked.action} />
      <Field label="Resource, or under it" name="resource" defaultValue={asked.resource} />
      <label className="field">
        <span>Outcome</span>
        <select name="outcome" defaultValue={asked.outcome}>
          <option value="">not pending</option>
          {LOGGED_OUTCOMES.map((outcome) => (
            <option key={outcome}>{outcome}</option>
          ))}
        </select>
      </label>
      <Field label="Since (UTC)" name="since" type="datetime-local" defaultValue={asked.since} />
      <Field label="Until (UTC)" name="until" type="datetime-local" defaultValue={asked.until} />
      <button>Filter</button>
      {isFiltered && <a href={href('releases')}>Clear</a>}
    </form>
  );
}
