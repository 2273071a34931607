import { formatFromNow } from '@aegis/display';
import { describeScope, type ControlsAnswer, type InboxAnswer } from '@aegis/protocol';
import { RefusedError } from '@aegis/sdk/browser';
import { useEffect, type ReactNode } from 'react';
import { useAction } from './data/use-action.ts';
import { usePolled, type Polled } from './data/use-polled.ts';
import { Lab } from './lab/lab.tsx';
import { Fleet } from './pages/fleet/fleet.tsx';
import { Inbox } from './pages/inbox/inbox.tsx';
import { Overview } from './pages/overview/overview.tsx';
import { ReleasePage } from './pages/release/release-page.tsx';
import { Releases } from './pages/releases/releases.tsx';
import { State } from './pages/state/state.tsx';
import { CasePage } from './pages/swarm/case-page.tsx';
import { Boundary } from './parts/boundary.tsx';
import { Problem } from './parts/notices.tsx';
import { Text } from './parts/text.tsx';
import { ThemeButton } from './parts/theme-button.tsx';
import { href, useRoute, type Route } from './route.ts';
import { useSession } from './session/session.ts';
import { useShortcuts } from './shortcuts.ts';

const TITLES = {
  inbox: 'Inbox',
  releases: 'Releases',
  fleet: 'Fleet',
  state: 'State',
  overview: 'Overview',
  lab: 'Lab',
};
const PAGES = Object.keys(TITLES) as (keyof typeof TITLES)[];
const POLL_MS = 2000;

export function App(): ReactNode {
  const { query } = useSession();
  const route = useRoute();
  const inbox = usePolled(() => query({ kind: 'inbox' }), [], POLL_MS);
  const controls = usePolled(() => query({ kind: 'controls' }), [], POLL_MS);
  const page = PAGES.find((name) => name === route.page) ?? 'inbox';
  const waiting = inbox.value?.total ?? 0;
  useShortcuts(PAGES);
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ''}${TITLES[page]} · AEGIS`;
  }, [page, waiting]);
  useEffect(() => {
    scrollTo(0, 0);
  }, [page, route.rest.join()]);

  return (
    <>
      <header className="top">
        <span className="brand">AEGIS</span>
        <nav aria-label="Pages">
          {PAGES.map((name) => (
            <a key={name} href={href(name)} aria-current={name === page ? 'page' : undefined}>
              {TITLES[name]}
              {name === 'inbox' && waiting > 0 && <span className="count">{waiting}</span>}
            </a>
          ))}
        </nav>
        <Account />
      </header>
      <Standing controls={controls} />
      <main>
        <Boundary key={page}>{pageFor(route, inbox, controls)}</Boundary>
      </main>
    </>
  );
}

function pageFor(
  { page, rest: [first, second], query }: Route,
  inbox: Polled<InboxAnswer>,
  controls: Polled<ControlsAnswer>,
): ReactNode {
  if (page === 'releases')
    return first ? (
      <ReleasePage key={first} id={first} onDecided={inbox.refresh} />
    ) : (
      <Releases query={query} />
    );
  if (page === 'fleet') return <Fleet controls={controls} query={query} />;
  if (page === 'state') return <State controls={controls} query={query} />;
  if (page === 'overview') return <Overview span={query.span} />;
  if (page === 'lab') return <Lab offlineUrl="lab.html" />;
  const caseId = first === 'case' ? second : undefined;
  return (
    <Inbox inbox={inbox} selected={caseId ?? first}>
      {caseId ? (
        <CasePage key={caseId} id={caseId} />
      ) : (
        first && <ReleasePage key={first} id={first} onDecided={inbox.refresh} />
      )}
    </Inbox>
  );
}

function Account(): ReactNode {
  const { me, signOut } = useSession();
  const leaving = useAction(signOut);
  return (
    <div className="account">
      <span title={me.expires_at && `This sign-in ends ${formatFromNow(me.expires_at)}`}>
        <b>{me.operator}</b> <span className="muted wide">({me.roles.join(', ')})</span>
      </span>
      <ThemeButton />
      <button className="quiet" disabled={leaving.isBusy} onClick={() => leaving.run()}>
        Sign out
      </button>
      <Problem error={leaving.error} lead="Still signed in" />
    </div>
  );
}

/** What whoever is on call must see on every page. */
function Standing({ controls }: { controls: Polled<ControlsAnswer> }): ReactNode {
  const { freezes = [], holds = [] } = controls.value ?? {};
  const restrictions = [
    { label: 'Frozen', tone: 'bad', list: freezes },
    { label: 'Held after a rollback', tone: 'warn', list: holds },
  ];
  return (
    <>
      {controls.error && (
        <p className="banner bad" role="alert">
          <b>
            {controls.error instanceof RefusedError ? (
              <Text of={`The cell refuses: ${controls.error.message}.`} />
            ) : (
              'No answer from the cell.'
            )}
          </b>{' '}
          What you see may be out of date. Trying again.
        </p>
      )}
      {restrictions.map(
        ({ label, tone, list: [first, ...others] }) =>
          first && (
            <p key={label} className={`banner ${tone}`} role="status">
              <b>{label}:</b> <Text of={describeScope(first.scope)} />, by {first.by}
              {others.length > 0 && `, and ${others.length} more`}.{' '}
              <a href={href('fleet')}>See the fleet</a>
            </p>
          ),
      )}
    </>
  );
}
