import { countOf } from '@aegis/display';
import type { Plan } from '@aegis/sdk/browser';
import type { ReactNode } from 'react';
import { Differences } from '../../parts/differences.tsx';
import { Facts, Paged } from '../../parts/layout.tsx';
import { Reasons } from '../../parts/text.tsx';

const CONFLICTS_PER_PAGE = 10;
const LISTED = 20;

export function PlanPreview({ plan }: { plan: Plan }): ReactNode {
  const { changes, conflicts, cannot_undo, leases, from } = plan;
  const deeds = cannot_undo?.by_action
    .slice(0, LISTED)
    .map(({ action, count }) => `${count} ${action}`);
  return (
    <>
      <Facts
        of={{
          changes: `${countOf(changes.length, 'resource')}, from revision ${from}`,
          ends: leases ? (
            <Reasons
              of={[
                countOf(leases.count, 'lease'),
                ...leases.secrets.map(
                  ({ credential }) => `${credential} is a stored secret, and cannot be recalled`,
                ),
              ]}
            />
          ) : (
            'an unknown number of leases: custody did not answer'
          ),
          'cannot undo': !!cannot_undo?.count && (
            <Reasons
              of={[
                `${cannot_undo.more ? 'more than ' : ''}${countOf(cannot_undo.count, 'action')} with effects outside state: ${deeds?.join(', ') ?? ''}`,
              ]}
            />
          ),
          'leaves alone': conflicts.length > 0 && (
            <Paged items={conflicts} size={CONFLICTS_PER_PAGE} noun="conflicts">
              {(page) => (
                <Reasons
                  of={page.map(
                    ({ resource, changed_by, revision }) =>
                      `${resource}, which ${changed_by} changed in revision ${revision}`,
                  )}
                />
              )}
            </Paged>
          ),
        }}
      />
      <Differences of={changes} />
    </>
  );
}
