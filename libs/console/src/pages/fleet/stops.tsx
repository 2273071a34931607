import { countOf } from '@aegis/display';
import type { RevocationTarget, StopAnswer } from '@aegis/protocol';
import { createContext, use, useState, type ReactNode } from 'react';
import { Ask, Field, ReasonField, type Fields } from '../../parts/forms.tsx';
import { Reasons, Text } from '../../parts/text.tsx';
import { useMay, useSession } from '../../session/session.ts';

const NAMED_TARGETS = ['agent', 'operator', 'auditor', 'lens', 'key'] as const;

const Stopped = createContext<(answer: StopAnswer) => void>(() => undefined);

/** Keeps what the last stop did on the page, after the row that ordered it has gone. */
export function StopProvider(props: {
  onStop: () => void;
  children: (receipt: ReactNode) => ReactNode;
}): ReactNode {
  const [last, setLast] = useState<StopAnswer>();
  const note = (answer: StopAnswer): void => {
    setLast(answer);
    props.onStop();
  };
  return <Stopped value={note}>{props.children(last && <Receipt {...last} />)}</Stopped>;
}

function Receipt({ recorded, leases }: StopAnswer): ReactNode {
  const secrets = leases?.secrets ?? [];
  return (
    <div
      className={`notice ${recorded && leases && secrets.length === 0 ? 'good' : 'warn'}`}
      role="status"
    >
      <b>{recorded ? 'Stopped and recorded.' : 'Stopped, not yet recorded.'}</b>{' '}
      {leases ? `It ends ${countOf(leases.count, 'lease')}.` : 'Custody has not confirmed it.'}
      <Reasons
        of={secrets.map(
          ({ credential }) =>
            `${credential} is a stored secret, and cannot be recalled: replace it.`,
        )}
      />
    </div>
  );
}

export function Freeze(): ReactNode {
  const { client } = useSession();
  const stopped = use(Stopped);
  const freeze = async ({ agent, prefix, endLeases, reason }: Fields): Promise<void> => {
    const scope = { agent, prefixes: prefix ? [prefix.replace(/\/$/, '')] : undefined };
    stopped(await client.controls.freeze(scope, { endLeases: !!endLeases, reason }));
  };
  return (
    <Ask
      label="Freeze"
      title="Freeze"
      confirm="Sign and freeze"
      isGrave
      disabled={!useMay('freeze')}
      act={freeze}
    >
      <p className="muted">
        Denies every release in its scope at once. With none, that is the whole cell.
      </p>
      <Field label="Only this agent" name="agent" />
      <Field label="Only under this resource" name="prefix" />
      <ReasonField />
      <Field label="End the live leases in it too" name="endLeases" type="checkbox" />
    </Ask>
  );
}

export function Revoke({ target, about }: { target: RevocationTarget; about: string }): ReactNode {
  return <Revocation title={<Text of={`Revoke ${about}`} />} targetOf={() => target} />;
}

export function RevokeByName(): ReactNode {
  return (
    <Revocation
      title="Revoke an identity or a key"
      targetOf={({ type, id }) => ({ type, id }) as RevocationTarget}
    >
      <label className="field">
        <span>Kind</span>
        <select name="type">
          {NAMED_TARGETS.map((type) => (
            <option key={type}>{type}</option>
          ))}
        </select>
      </label>
      <Field label="Its name, or the key in hex" name="id" required />
    </Revocation>
  );
}

function Revocation(props: {
  title: ReactNode;
  targetOf: (fields: Fields) => RevocationTarget;
  children?: ReactNode;
}): ReactNode {
  const { client } = useSession();
  const stopped = use(Stopped);
  return (
    <Ask
      label="Revoke"
      title={props.title}
      confirm="Sign and revoke"
      isGrave
      disabled={!useMay('revoke')}
      act={(fields) => client.controls.revoke(props.targetOf(fields), fields.reason).then(stopped)}
    >
      <p className="muted">A revocation is final. No rollback undoes it.</p>
      {props.children}
      <ReasonField />
    </Ask>
  );
}
