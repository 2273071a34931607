import { SWARM } from '@aegis/policy';
import { caseInResource } from '@aegis/protocol';
import { plan as planSchema, type Plan } from '@aegis/protocol/deliberation';
import type { ShownRelease } from '@aegis/sdk/browser';
import type { ReactNode } from 'react';
import { Badge } from '../../parts/badge.tsx';
import { Ask, ReasonField, type Fields } from '../../parts/forms.tsx';
import { Facts } from '../../parts/layout.tsx';
import { Text } from '../../parts/text.tsx';
import { go } from '../../route.ts';
import { useMay, useSession } from '../../session/session.ts';

const PARTS = [
  ['immediate_action', 'Immediate action'],
  ['deployment', 'Deployment'],
  ['readiness', 'Readiness'],
  ['monitoring', 'Monitoring'],
] as const;
/** For the swarm to ask the gate for an edited plan. */
const ASKING_MS = 5000;

export function caseOfPlan({ agent, request }: ShownRelease): string | undefined {
  return agent === SWARM ? caseInResource(request.resource) : undefined;
}

export function PlanFacts({ plan }: { plan: Plan }): ReactNode {
  const parts = PARTS.map(
    ([name, label]) => [label.toLowerCase(), <Text of={plan[name]} />] as const,
  );
  return <Facts of={{ priority: <Badge of={plan.priority} />, ...Object.fromEntries(parts) }} />;
}

/** An officer's own plan for a case, in place of the one that waits, if any. */
export function WritePlan({
  id,
  replaces,
  from,
}: {
  id: string;
  replaces?: string;
  from?: Plan | undefined;
}): ReactNode {
  const { client } = useSession();
  const write = async ({ reason, ...plan }: Fields): Promise<void> => {
    await client.cases.modify(id, plan as Plan, { replaces, reason });
    const view = await client.cases.wait(id, { waitMs: ASKING_MS });
    const asked = view.plans.find(
      ({ outcome, release }) => outcome === 'pending' && release !== replaces,
    );
    go(asked ? `inbox/${asked.release}` : `inbox/case/${id}`);
  };
  return (
    <Ask
      label={replaces ? 'Modify' : 'Write a plan'}
      title={replaces ? 'Modify the plan' : 'Write a plan'}
      confirm="Sign and send"
      disabled={!useMay('modify')}
      act={write}
    >
      <p className="muted">
        Your plan is a new request. It passes the gate, and waits for approval.
      </p>
      <label className="field">
        <span>Priority</span>
        <select name="priority" defaultValue={from?.priority}>
          {planSchema.shape.priority.options.map((priority) => (
            <option key={priority}>{priority}</option>
          ))}
        </select>
      </label>
      {PARTS.map(([name, label]) => (
        <label className="field" key={name}>
          <span>{label}</span>
          <textarea
            name={name}
            rows={2}
            required
            maxLength={planSchema.shape[name].maxLength ?? undefined}
            defaultValue={from?.[name]}
          />
        </label>
      ))}
      <ReasonField />
    </Ask>
  );
}
