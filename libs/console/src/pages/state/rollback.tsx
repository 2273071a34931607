import { countOf, describeRollback } from '@aegis/display';
import { describeScope, type Scope } from '@aegis/protocol';
import type { ReactNode } from 'react';
import { usePolled } from '../../data/use-polled.ts';
import { Ask, Field, type Fields } from '../../parts/forms.tsx';
import { Loaded } from '../../parts/notices.tsx';
import { Text } from '../../parts/text.tsx';
import { go } from '../../route.ts';
import { useMay, useSession } from '../../session/session.ts';
import { PlanPreview } from './plan-preview.tsx';

/** Planned once, and never refreshed behind the operator's back: what is signed is what is shown. */
export function Rollback({ revision, scope }: { revision: number; scope: Scope }): ReactNode {
  const { client } = useSession();
  const mayAsk = useMay('operate');
  const planned = usePolled(
    () => client.history.plan({ to: { revision }, scope }),
    [revision, scope],
  );
  return (
    <Loaded from={planned}>
      {(plan) => {
        const run = async ({ evenIfChanged }: Fields): Promise<void> => {
          const { id } = await client.history.rollback(plan, { evenIfChanged: !!evenIfChanged });
          go(`releases/${id}`);
        };
        return (
          <>
            <div className="heading">
              <h2 className="sentence">
                <Text of={describeRollback(plan.operation)} />
              </h2>
              <button onClick={planned.refresh}>Plan again</button>
              <Ask
                label="Roll back"
                title={<Text of={`Sign to ${describeRollback(plan.operation)}`} />}
                confirm="Sign and roll back"
                isGrave
                disabled={!mayAsk}
                act={run}
              >
                <p>
                  This asks the gate for the {countOf(plan.changes.length, 'change')} shown. Then{' '}
                  <Text of={describeScope(scope)} /> is held: its releases are denied until an
                  operator lifts the hold.
                </p>
                <Field
                  label="Also undo what has been written since this preview"
                  name="evenIfChanged"
                  type="checkbox"
                />
              </Ask>
            </div>
            <PlanPreview plan={plan} />
          </>
        );
      }}
    </Loaded>
  );
}
