import type { CaseView } from '@aegis/protocol';
import type { ReactNode } from 'react';
import { usePolled, type Polled } from '../../data/use-polled.ts';
import { Badge } from '../../parts/badge.tsx';
import { Ask, ReasonField } from '../../parts/forms.tsx';
import { Loaded } from '../../parts/notices.tsx';
import { ShortId, Text } from '../../parts/text.tsx';
import { Step, Timeline } from '../../parts/timeline.tsx';
import { href } from '../../route.ts';
import { useMay, useSession } from '../../session/session.ts';
import { Deliberation } from './deliberation.tsx';
import { PlanFacts, WritePlan } from './plan.tsx';

const WORKING_POLL_MS = 1000;
const SETTLED_POLL_MS = 4000;

/** An incident, from its report to its plans. */
export function CasePage({ id }: { id: string }): ReactNode {
  const view = useCase(id);
  return (
    <article className="release">
      <Loaded from={view}>
        {(shown) => (
          <>
            <div className="heading">
              <h1>
                Incident {shown.place ? <Text of={`at ${shown.place}`} /> : <ShortId of={id} />}
              </h1>
              <span role="status">
                <Badge of={shown.dismissed ? 'dismissed' : shown.status} />
              </span>
            </div>
            <Timeline>
              <Deliberation view={shown} />
              <Responses view={shown} />
            </Timeline>
            <Choices view={shown} onDone={view.refresh} />
          </>
        )}
      </Loaded>
    </article>
  );
}

/** The swarm's steps within a release's timeline. */
export function CaseOfRelease({ id }: { id: string }): ReactNode {
  const view = useCase(id);
  if (view.value) return <Deliberation view={view.value} />;
  return (
    <Step title="The swarm">
      <Loaded from={view}>{() => null}</Loaded>
    </Step>
  );
}

function useCase(id: string): Polled<CaseView> {
  const { client } = useSession();
  return usePolled(
    () => client.cases.show(id),
    [id],
    ({ conclusion, plans }) =>
      conclusion && plans.at(-1)?.outcome !== 'due' ? SETTLED_POLL_MS : WORKING_POLL_MS,
  );
}

function Responses({ view: { plans, dismissed } }: { view: CaseView }): ReactNode {
  return (
    <>
      {plans.map(({ release, outcome, plan, by, reason }) => (
        <Step key={release} title={`Response, by ${by ?? 'Commander'}`} badge={outcome}>
          <PlanFacts plan={plan} />
          {reason && <Text of={reason} />}
          {outcome !== 'due' && outcome !== 'void' && (
            <p>
              <a href={href(`inbox/${release}`)}>See its release</a>
            </p>
          )}
        </Step>
      ))}
      {dismissed && (
        <Step title={`Dismissed by ${dismissed.by}`} at={dismissed.at}>
          {dismissed.reason && <Text of={dismissed.reason} />}
        </Step>
      )}
    </>
  );
}

function Choices({ view, onDone }: { view: CaseView; onDone: () => void }): ReactNode {
  const { client } = useSession();
  const mayDismiss = useMay('dismiss');
  const waiting = view.plans.findLast(({ outcome }) => outcome === 'pending');
  if (waiting) {
    return (
      <div className="decision">
        <p>A plan waits for a decision.</p>
        <a className="button primary" href={href(`inbox/${waiting.release}`)}>
          Decide the plan
        </a>
      </div>
    );
  }
  if (!view.undecided) return null;
  return (
    <div className="decision">
      <p>No plan waits.</p>
      <Ask
        label="Dismiss"
        title="Dismiss this incident, with no plan"
        confirm="Dismiss it"
        isGrave
        disabled={!mayDismiss}
        act={({ reason }) => client.cases.dismiss(view.id, reason).then(onDone)}
      >
        <ReasonField />
      </Ask>
      <WritePlan id={view.id} from={view.plans.at(-1)?.plan} />
    </div>
  );
}
