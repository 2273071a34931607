import { describeScope, type ControlsAnswer } from '@aegis/protocol';
import type { ReactNode } from 'react';
import { Badge } from '../../parts/badge.tsx';
import { Ask } from '../../parts/forms.tsx';
import { Paged, Panel, Table } from '../../parts/layout.tsx';
import { Ago, Text } from '../../parts/text.tsx';
import { go } from '../../route.ts';
import { useMay, useSession } from '../../session/session.ts';
import { ROWS_PER_PAGE } from './holdings.tsx';

const KINDS = {
  unfreeze: { state: 'frozen', tone: 'bad', label: 'Unfreeze' },
  lift: { state: 'held', tone: 'warn', label: 'Lift' },
} as const;

export function Restrictions({
  freezes,
  holds,
  onDone,
}: ControlsAnswer & { onDone: () => void }): ReactNode {
  const { client } = useSession();
  const mayAsk = useMay('operate');
  const all = [
    ...freezes.map((freeze) => ({ ...freeze, undo: 'unfreeze' as const })),
    ...holds.map((hold) => ({ ...hold, undo: 'lift' as const })),
  ];
  const end = async (undo: keyof typeof KINDS, id: string): Promise<void> => {
    const release = await client.controls[undo]([id]);
    if (release.outcome === 'permitted') onDone();
    else go(`releases/${release.id}`);
  };
  if (all.length === 0) return null;
  return (
    <Panel title="Freezes and holds">
      <Paged items={all} size={ROWS_PER_PAGE} noun="in force">
        {(page) => (
          <Table headings={['State', 'Scope', 'By?', 'Reason?', '']}>
            {page.map(({ id, undo, scope, by, at, reason = '' }) => {
              const { state, tone, label } = KINDS[undo];
              return (
                <tr key={id}>
                  <td>
                    <Badge of={state} tone={tone} />
                  </td>
                  <td>
                    <Text of={describeScope(scope)} />
                  </td>
                  <td className="wide">
                    {by}, <Ago at={at} />
                  </td>
                  <td className="wide">
                    <Text of={reason} />
                  </td>
                  <td className="end">
                    <Ask
                      label={label}
                      title={<Text of={`${label}: ${describeScope(scope)}`} />}
                      confirm={`Sign and ${undo}`}
                      disabled={!mayAsk}
                      act={() => end(undo, id)}
                    >
                      <p>This asks the gate, so the policy says who else must agree.</p>
                    </Ask>
                  </td>
                </tr>
              );
            })}
          </Table>
        )}
      </Paged>
    </Panel>
  );
}

export function Revocations({ revocations }: ControlsAnswer): ReactNode {
  if (revocations.length === 0) return null;
  return (
    <Panel title="Revoked">
      <Paged items={revocations.toReversed()} size={ROWS_PER_PAGE} noun="latest">
        {(page) => (
          <Table headings={['What', 'By', 'Reason?']}>
            {page.map(({ target: { type, id }, by, at, reason = '' }) => (
              <tr key={`${type} ${id}`}>
                <td>
                  {type} <code>{id}</code>
                </td>
                <td>
                  {by}, <Ago at={at} />
                </td>
                <td className="wide">
                  <Text of={reason} />
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Paged>
    </Panel>
  );
}
