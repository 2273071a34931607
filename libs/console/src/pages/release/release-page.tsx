import { formatTime } from '@aegis/display';
import type { ShownRelease } from '@aegis/sdk/browser';
import type { ReactNode } from 'react';
import { usePolled } from '../../data/use-polled.ts';
import { Badge } from '../../parts/badge.tsx';
import { Facts, Paged } from '../../parts/layout.tsx';
import { Loaded } from '../../parts/notices.tsx';
import { Ago, Reasons, ShortId, Text } from '../../parts/text.tsx';
import { Step, Timeline } from '../../parts/timeline.tsx';
import { href } from '../../route.ts';
import { useSession } from '../../session/session.ts';
import { CaseOfRelease } from '../swarm/case-page.tsx';
import { caseOfPlan } from '../swarm/plan.tsx';
import { Decision, SignedText } from './decision.tsx';
import { Request } from './request.tsx';
import { Signatures } from './signatures.tsx';

const OPEN_POLL_MS = 1000;
/** A permit may yet be leased, redeemed and reported on. */
const PERMITTED_POLL_MS = 5000;
const VOTES_PER_PAGE = 20;

export function ReleasePage({ id, onDecided }: { id: string; onDecided: () => void }): ReactNode {
  const { client } = useSession();
  const shown = usePolled(
    () => client.show(id),
    [id],
    ({ outcome }) =>
      outcome === 'pending'
        ? OPEN_POLL_MS
        : outcome === 'permitted'
          ? PERMITTED_POLL_MS
          : undefined,
  );
  return (
    <article className="release">
      <Loaded from={shown}>
        {(release) => (
          <>
            <div className="heading">
              <Title release={release} />
              <span role="status">
                <Badge of={release.observed ? 'observed' : release.outcome} />
              </span>
            </div>
            <Story release={release} />
            {release.outcome === 'pending' && (
              <Decision
                release={release}
                onDone={() => {
                  shown.refresh();
                  onDecided();
                }}
              />
            )}
          </>
        )}
      </Loaded>
    </article>
  );
}

function Title({ release }: { release: ShownRelease }): ReactNode {
  const planCase = caseOfPlan(release);
  const { action, resource } = release.request;
  return planCase ? (
    <h1>
      Plan for incident{' '}
      <a href={href(`inbox/case/${planCase}`)}>
        <ShortId of={planCase} />
      </a>
    </h1>
  ) : (
    <h1>
      <Text of={action} /> <span className="muted">on</span> <Text of={resource} />
    </h1>
  );
}

/** A step that has not happened is left out. */
function Story({ release }: { release: ShownRelease }): ReactNode {
  const { id, agent, verdicts, permit, lease, redeemed, report } = release;
  const planCase = caseOfPlan(release);
  const isDeliberated =
    release.waiting_for === 'swarm' || verdicts.some(({ lens }) => lens === 'swarm');
  return (
    <Timeline>
      <Step title={`Requested by ${agent}`} at={release.requested_at}>
        <Request release={release} />
      </Step>
      {(planCase ?? isDeliberated) && <CaseOfRelease id={planCase ?? id} />}
      <Votes release={release} />
      {release.outcome === 'pending' ? (
        <>
          <Step title="Missing" tone="warn">
            <Reasons of={release.reasons} />
            {release.expires_at && (
              <p className="muted">
                It expires <Ago at={release.expires_at} />.
              </p>
            )}
          </Step>
          <Step title="What a vote signs">
            <SignedText release={release} />
          </Step>
        </>
      ) : (
        <>
          {permit && <Signatures id={id} permit={permit} />}
          <Outcome release={release} />
        </>
      )}
      {lease && (
        <Step title="Lease">
          <Facts
            of={{
              status: <Badge of={lease.status} />,
              expires: lease.expires_at && formatTime(lease.expires_at),
              reason: lease.reason && <Text of={lease.reason} />,
              note: lease.recallable === false && 'A stored secret, which cannot be recalled.',
            }}
          />
        </Step>
      )}
      {redeemed && <Step title={`Redeemed by ${redeemed.by}`} at={redeemed.at} />}
      {report && (
        <Step title="Reported" badge={report.status} at={report.at}>
          {report.detail && <Text of={report.detail} />}
        </Step>
      )}
    </Timeline>
  );
}

function Votes({ release: { verdicts, votes } }: { release: ShownRelease }): ReactNode {
  const rows = [
    ...verdicts
      .toSorted((one, other) => (one.lens < other.lens ? -1 : 1))
      .map(({ lens, vote, reasons, raise }) => ({
        who: lens,
        vote,
        reasons: raise ? ['raises the tier', ...reasons] : reasons,
      })),
    ...votes.map(({ operator, vote, reason, at }) => ({
      who: operator,
      vote,
      reasons: [`operator, ${formatTime(at)}`, ...(reason ? [reason] : [])],
    })),
  ];
  if (rows.length === 0) return null;
  const tally = (list: { vote: string }[], voters: string): string[] =>
    list.length > 0
      ? [`${voters} ${list.filter(({ vote }) => vote === 'approve').length} of ${list.length}`]
      : [];
  const tallies = [...tally(verdicts, 'lenses'), ...tally(votes, 'people')];
  return (
    <Step title={`Votes in favour: ${tallies.join(', ')}`}>
      <Paged items={rows} size={VOTES_PER_PAGE} noun="votes">
        {(page) =>
          page.map(({ who, vote, reasons }, index) => (
            <div className="ballot" key={index}>
              <span>{who}</span>
              <Badge of={vote} />
              <div className={vote === 'approve' ? 'muted' : undefined}>
                <Reasons of={reasons} />
              </div>
            </div>
          ))
        }
      </Paged>
    </Step>
  );
}

function Outcome({ release }: { release: ShownRelease }): ReactNode {
  const { outcome, ended_at, reasons, revision } = release;
  return (
    <Step title="Outcome" badge={outcome} at={ended_at}>
      <Reasons of={reasons} />
      {release.observed && (
        <p className="notice warn">
          Only observing rules denied this, so a gateway lets the action go ahead. The agent got no
          permit or credential.
        </p>
      )}
      {revision !== undefined && (
        <p>
          It made <a href={href('state', { revision: `${revision}` })}>revision {revision}</a>.
        </p>
      )}
    </Step>
  );
}
