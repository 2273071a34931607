import { describeRollback } from '@aegis/display';
import type { Json } from '@aegis/evidence';
import { type Conflict, type Difference, type Irreversible } from '@aegis/protocol';
import type { Plan } from '@aegis/sdk';
import { indent, jsonLines, styled, table, type Line, type Style } from '../terminal/text.ts';
import { countOf, formatTime } from '../terminal/units.ts';
import { summaryLines } from './leases.ts';

/** Every change is shown, since the operator signs them. */
export function planLines({
  operation,
  from,
  changes,
  conflicts,
  cannot_undo,
  leases,
}: Plan): Line[] {
  return [
    `To ${describeRollback(operation)}, from revision ${from}: ${countOf(changes.length, 'change')}.`,
    ...changes.flatMap(differenceLines),
    ...(leases
      ? summaryLines('Leases to end', leases)
      : ['', styled('yellow', 'Custody did not answer, so the leases to end are unknown.')]),
    ...conflictLines(conflicts),
    ...irreversibleLines(cannot_undo),
  ];
}

export function differenceLines({ resource, before, after }: Difference): Line[] {
  const note = before === undefined ? '  created' : after === undefined ? '  deleted' : '';
  return [
    '',
    [styled('bold', resource), note],
    ...indent([...side('-', 'red', before), ...side('+', 'green', after)]),
  ];
}

function side(sign: string, style: Style, document: Json | undefined): Line[] {
  if (document === undefined) return [];
  return jsonLines(document).map((line) => styled(style, `${sign} ${line}`));
}

function conflictLines(conflicts: Conflict[]): Line[] {
  if (conflicts.length === 0) return [];
  const rows = conflicts.map(({ resource, changed_by, revision }) => [
    resource,
    `changed by ${changed_by} in revision ${revision}`,
  ]);
  return [
    '',
    styled('bold', `Conflicts, which are left as they are: ${conflicts.length}`),
    ...indent(table(rows)),
  ];
}

function irreversibleLines(deeds: Irreversible | undefined): Line[] {
  if (!deeds?.count) return [];
  const { count, more, by_action, sample } = deeds;
  const totals = by_action.map(({ action, count }) => `${count} ${action}`).join(', ');
  const rows = sample.map(({ release, at, agent, action, resource }) => [
    release,
    formatTime(at),
    agent,
    action,
    resource,
  ]);
  return [
    '',
    styled(
      'bold',
      `Cannot be undone, since the effects lie outside state: ${more ? 'more than ' : ''}${count} (${totals})`,
    ),
    ...indent([...table(rows), ...(count > sample.length ? ['and older ones'] : [])]),
  ];
}
