import { countOf } from '@aegis/display';
import type { CaseView } from '@aegis/protocol';
import type { ReactNode } from 'react';
import { Attachment } from '../../parts/attachment.tsx';
import { Badge } from '../../parts/badge.tsx';
import { Facts } from '../../parts/layout.tsx';
import { Text } from '../../parts/text.tsx';
import { Step } from '../../parts/timeline.tsx';

type Position = CaseView['positions'][number];

const STANCES: Record<Position['stance'], string> = {
  assessment: 'reassesses, with context',
  own_view: 'alone, before seeing Risk',
  revision: 'revises',
  support: 'supports Risk',
  challenge: 'challenges Risk',
};

/** Steps of a timeline: what was seen, what was looked up, who said what, and what follows. */
export function Deliberation({ view }: { view: CaseView }): ReactNode {
  const { attachment, agent, place, time, evidence, unknowns, missing, positions } = view;
  const [first, ...later] = positions;
  const seen = evidence.filter(({ source }) => source === 'scout');
  const fetched = evidence.filter(({ source }) => source !== 'scout');
  return (
    <>
      {attachment && (
        <Step title={`Reported by ${agent}`} at={view.requested_at}>
          <Attachment hash={attachment} />
          <Facts of={{ place: place && <Text of={place} />, time: time && <Text of={time} /> }} />
        </Step>
      )}
      {seen.length > 0 && (
        <Step title="Observation">
          <Notes
            of={[
              ...seen.map(({ id, text }) => [id, text]),
              ...unknowns.map((text) => ['unknown', text]),
            ]}
          />
        </Step>
      )}
      {first && (
        <Step title="First assessment">
          <Said position={first} stance="assesses" />
        </Step>
      )}
      {fetched.length + missing.length > 0 && (
        <Step title="Context">
          <Notes
            of={[
              ...fetched.map(({ id, source, text }) => [id, `${source}: ${text}`]),
              ...missing.map(({ source, reason }) => ['missing', `${source}: ${reason}`]),
            ]}
          />
        </Step>
      )}
      {later.length > 0 && (
        <Step title="Critique and revision">
          {later.map((position, index) => (
            <Said
              key={index}
              position={position}
              stance={STANCES[position.stance]}
              against={positions.slice(0, index + 1).findLast(({ role }) => role === 'risk')}
            />
          ))}
        </Step>
      )}
      <Conclusion view={view} />
    </>
  );
}

function Notes({ of }: { of: string[][] }): ReactNode {
  return of.map(([label, text = ''], index) => (
    <div className="note" key={index}>
      <code>{label}</code>
      <Text of={text} />
    </div>
  ));
}

/** @param against Where Risk last stood. */
function Said(props: {
  position: Position;
  stance: string;
  against?: Position | undefined;
}): ReactNode {
  const { position, stance, against } = props;
  const { role, level, says, cites, confidence_percent } = position;
  const differs = against !== undefined && against.level !== level;
  const isDissent = role === 'critic' && (differs || position.stance === 'challenge');
  return (
    <div className={`said ${role}${isDissent ? ' dissent' : ''}`}>
      <div>
        <b>{role === 'risk' ? 'Risk' : 'Critic'}</b> {stance} <Badge of={level} />
        {differs && (
          <b>
            {' '}
            {role === 'risk' ? 'from' : 'where Risk says'} {against.level}
          </b>
        )}
      </div>
      <Text of={says} />{' '}
      <span className="muted">
        Cites {cites.join(', ')}
        {confidence_percent !== undefined && `; ${confidence_percent}% sure`}.
      </span>
    </div>
  );
}

function Conclusion({ view }: { view: CaseView }): ReactNode {
  const { conclusion, disagreement, failure, dropped, status, stages } = view;
  if (!conclusion) {
    return (
      <Step title="The swarm" badge={status}>
        <Text of={dropped ?? `${countOf(stages.length, 'stage')} done so far.`} />
      </Step>
    );
  }
  if (conclusion.outcome === 'calm')
    return <Step title="Calm, on Risk's word alone" badge={conclusion.level} />;
  if (conclusion.outcome !== 'referred') return <Step title="Consensus" badge={conclusion.level} />;
  return (
    <Step title={disagreement ? 'No consensus' : 'Not assessed'} badge="referred">
      <p className="notice warn">
        {disagreement ? (
          <>
            Risk says <b>{disagreement.risk}</b>. Critic says <b>{disagreement.critic}</b>, and said{' '}
            <b>{disagreement.critic_own_view}</b> alone.
          </>
        ) : (
          <Text
            of={
              failure
                ? `The ${failure.stage} stage failed: ${failure.message}.`
                : 'It reached its limit on time or tokens.'
            }
          />
        )}{' '}
        A person must decide.
      </p>
    </Step>
  );
}
