import { SIGN_IN_FRAGMENT } from '@aegis/protocol';
import { UnavailableError } from '@aegis/sdk/browser';
import { Fragment, useEffect, useState, type ReactNode } from 'react';
import { Problem } from '../parts/notices.tsx';
import { SessionContext, type Session } from './session.ts';
import { resume, spendLink } from './sign-in.ts';

interface Entry {
  session?: Session | undefined;
  error?: unknown;
}

/** Shows its children only to a browser whose key the cell takes. */
export function SessionGate({ children }: { children: ReactNode }): ReactNode {
  const [entry, setEntry] = useState<Entry | undefined>(isSecureContext ? undefined : {});
  useEffect(() => {
    const start = (): void => {
      const link = takeLink();
      if (isSecureContext) void enter(link, setEntry).then(setEntry);
    };
    start();
    // A link pasted into an open tab does not load the page again.
    addEventListener('hashchange', () => {
      if (location.hash.startsWith(SIGN_IN_FRAGMENT)) start();
      else setEntry((last) => (last?.session ? { session: last.session } : last));
    });
  }, []);

  if (!entry) return null;
  if (!entry.session) return <SignedOut error={entry.error} />;
  return (
    <SessionContext value={entry.session}>
      <Problem error={entry.error} lead={`Still signed in as ${entry.session.me.operator}`} />
      <Fragment key={entry.session.publicKey}>{children}</Fragment>
    </SessionContext>
  );
}

function takeLink(): string | undefined {
  const { hash } = location;
  if (!hash.startsWith(SIGN_IN_FRAGMENT)) return undefined;
  history.replaceState(null, '', '#/inbox');
  return hash;
}

async function enter(link: string | undefined, show: (entry: Entry) => void): Promise<Entry> {
  const refusal: unknown = link && (await spendLink(link).catch((error: unknown) => error));
  // A newer link, in this tab or another, may be what ended it.
  const onEnd = (error: unknown): void =>
    void enter(undefined, show).then((next) => show(next.session ? next : { error }));
  try {
    return { session: await resume(onEnd), error: refusal };
  } catch (error) {
    return { error: refusal ?? error };
  }
}

function SignedOut({ error }: { error: unknown }): ReactNode {
  return (
    <main className="door">
      <span className="brand">AEGIS</span>
      {isSecureContext ? <HowToSignIn error={error} /> : <Insecure />}
      <p className="muted">
        The <a href="lab.html">evidence lab</a> needs no sign-in.
      </p>
    </main>
  );
}

function HowToSignIn({ error }: { error: unknown }): ReactNode {
  const isAway = error instanceof UnavailableError;
  return (
    <>
      <h1>{isAway ? 'The cell does not answer' : 'Sign in'}</h1>
      <Problem error={error} />
      {isAway && <button onClick={() => location.reload()}>Try again</button>}
      <p>For a one-time sign-in link, run this where your operator key is:</p>
      <pre className="code">aegis console --as NAME</pre>
      <p>The link lets this browser make a key of its own, which signs all that you do here.</p>
    </>
  );
}

function Insecure(): ReactNode {
  return (
    <>
      <h1>This address is not secure</h1>
      <p>
        The console signs with a key that only your browser holds, and browsers allow that only over
        HTTPS or on localhost. This page came over plain HTTP from {location.host}.
      </p>
      <p>Put a TLS proxy before the cell, or forward its port with SSH. Then get a new link:</p>
      <pre className="code">aegis console --url https://HOST</pre>
    </>
  );
}
