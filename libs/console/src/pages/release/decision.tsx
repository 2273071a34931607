import { requestHash } from '@aegis/evidence';
import type { Plan } from '@aegis/protocol/deliberation';
import type { ShownRelease } from '@aegis/sdk/browser';
import { memo, useRef, type ReactNode } from 'react';
import { useAction } from '../../data/use-action.ts';
import { Facts } from '../../parts/layout.tsx';
import { Problem } from '../../parts/notices.tsx';
import { Text } from '../../parts/text.tsx';
import { useMay, useSession } from '../../session/session.ts';
import { caseOfPlan, WritePlan } from '../swarm/plan.tsx';

export function SignedText({ release }: { release: ShownRelease }): ReactNode {
  return <Exactly text={release.request_text} policy={release.policy} />;
}

/** Whole, and in the order of its bytes. `client.vote` hashes this same string. */
const Exactly = memo(function Exactly({
  text,
  policy,
}: {
  text: string;
  policy: number;
}): ReactNode {
  return (
    <>
      <pre className="code exact" aria-label="The exact request">
        <Text of={text} />
      </pre>
      <Facts
        of={{ 'its hash': <code>{requestHash(text)}</code>, policy: `as of revision ${policy}` }}
      />
    </>
  );
});

export function Decision({
  release,
  onDone,
}: {
  release: ShownRelease;
  onDone: () => void;
}): ReactNode {
  const { client, me } = useSession();
  const [mayVote, mayCancel] = [useMay('vote'), useMay('cancel')];
  const reason = useRef<HTMLInputElement>(null);
  const action = useAction(async (choice: 'approve' | 'deny' | 'cancel') => {
    await (choice === 'cancel'
      ? client.cancel(release.id)
      : client.vote(release, choice, reason.current?.value.trim() || undefined));
    onDone();
  });
  const { id, agent, request, votes } = release;
  const planCase = caseOfPlan(release);
  const isOwn = agent === me.operator;
  const hasApproved = votes.some(
    ({ operator, vote }) => operator === me.operator && vote === 'approve',
  );
  const button = (
    label: string,
    choice: Parameters<typeof action.run>[0],
    look = '',
  ): ReactNode => (
    <button className={look} disabled={action.isBusy} onClick={() => action.run(choice)}>
      {label}
    </button>
  );
  return (
    <div className="decision">
      <Problem error={action.error} />
      {isOwn && <p>You asked for this, so another operator must decide it.</p>}
      {isOwn && mayCancel && button('Cancel it', 'cancel')}
      {!isOwn && !mayVote && <p>Deciding this needs the role approver.</p>}
      {!isOwn && mayVote && (
        <>
          {hasApproved && <p>You have approved this.</p>}
          <input
            ref={reason}
            aria-label="Reason"
            placeholder="Reason (optional, recorded for good)"
            maxLength={500}
          />
          {button('Reject', 'deny', 'danger')}
          {planCase && (
            <WritePlan id={planCase} replaces={id} from={request.params?.plan as Plan} />
          )}
          {!hasApproved && button('Approve', 'approve', 'primary')}
        </>
      )}
    </div>
  );
}
