import { describeRollback, jsonLines } from '@aegis/display';
import { changedName, type Change } from '@aegis/policy';
import type { Difference, Rollback } from '@aegis/protocol';
import { plan as planSchema } from '@aegis/protocol/deliberation';
import type { ShownRelease } from '@aegis/sdk/browser';
import type { ReactNode } from 'react';
import { usePolled } from '../../data/use-polled.ts';
import { Attachment } from '../../parts/attachment.tsx';
import { CHANGES_PER_PAGE, Code, Differences } from '../../parts/differences.tsx';
import { Facts, Fold, Paged } from '../../parts/layout.tsx';
import { Loaded } from '../../parts/notices.tsx';
import { Text } from '../../parts/text.tsx';
import { useSession } from '../../session/session.ts';
import { RevisionDiff } from '../state/revision-diff.tsx';
import { PlanPreview } from '../state/plan-preview.tsx';
import { caseOfPlan, PlanFacts } from '../swarm/plan.tsx';

/** The state may move while a request waits. */
const STATE_POLL_MS = 5000;

export function Request({ release }: { release: ShownRelease }): ReactNode {
  const { params, operation, if_revision, credential, tether, attachments = [] } = release.request;
  const plan = caseOfPlan(release) ? planSchema.safeParse(params?.plan).data : undefined;
  const editor = plan && (params?.edit as { agent: string } | undefined)?.agent;
  return (
    <>
      {plan && <PlanFacts plan={plan} />}
      <Facts
        of={{
          'edited by': editor && <Text of={editor} />,
          params: params && !plan && <Code lines={jsonLines(params)} />,
          operation:
            operation &&
            (operation.type === 'rollback' ? (
              <Text of={describeRollback(operation)} />
            ) : (
              <Code lines={jsonLines(operation)} />
            )),
          'only if': if_revision !== undefined && `unchanged since revision ${if_revision}`,
          credential: credential && <Text of={credential} />,
          tether: tether && <Text of={tether} />,
          attachments:
            attachments.length > 0 &&
            attachments.map(({ name, hash }, index) => (
              <Fold key={index} title={<Text of={name} />}>
                <Attachment hash={hash} />
              </Fold>
            )),
          release: <code>{release.id}</code>,
        }}
      />
      <Effect release={release} />
    </>
  );
}

function Effect({ release: { request, outcome, revision } }: { release: ShownRelease }): ReactNode {
  const { operation, changes = [] } = request;
  if (revision !== undefined) return <RevisionDiff from={revision - 1} to={revision} />;
  if (operation?.type === 'rollback')
    return outcome === 'pending' && <WaitingRollback rollback={operation} />;
  if (changes.length === 0) return null;
  return (
    <>
      <p className="muted">
        What it {outcome === 'pending' ? 'would change' : 'asked to change'}, against the present
        state:
      </p>
      <Paged items={changes} size={CHANGES_PER_PAGE} noun="changes">
        {(page, first) => <AgainstPresent key={first} changes={page} />}
      </Paged>
    </>
  );
}

/** Each new document comes from the signed text. Only the present one comes from the cell. */
function AgainstPresent({ changes }: { changes: Change[] }): ReactNode {
  const { query } = useSession();
  const differenceOf = async (change: Change): Promise<Difference> => {
    const resource = changedName(change);
    const { versions } = await query({ kind: 'log', resource });
    const after = 'set' in change ? change.document : undefined;
    return { resource, before: versions[0]?.document, after };
  };
  const compared = usePolled(() => Promise.all(changes.map(differenceOf)), [], STATE_POLL_MS);
  return <Loaded from={compared}>{(differences) => <Differences of={differences} />}</Loaded>;
}

function WaitingRollback({ rollback }: { rollback: Rollback }): ReactNode {
  const { client } = useSession();
  const { revision, scope, releases, changes_root } = rollback;
  const planned = usePolled(
    () => client.history.plan(releases ? { releases } : { to: { revision }, scope }),
    [],
  );
  return (
    <Loaded from={planned}>
      {(plan) => (
        <>
          {plan.operation.changes_root !== changes_root && (
            <p className="notice warn">
              {changes_root === undefined
                ? 'It also undoes whatever is written between now and its permit.'
                : 'The state has changed since this was planned, so it will be denied. This is the plan as of now.'}
            </p>
          )}
          <PlanPreview plan={plan} />
        </>
      )}
    </Loaded>
  );
}
