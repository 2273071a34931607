import { describeScope, type Restriction } from '@aegis/protocol';
import { headings, indent, styled, table, type Line } from '../terminal/text.ts';
import { formatTime } from '../terminal/units.ts';

/** Freezes or holds. */
export function restrictionLines(title: string, restrictions: Restriction[]): Line[] {
  const rows = restrictions.map(({ id, scope, by, at, reason = '' }) => [
    id,
    describeScope(scope),
    by,
    formatTime(at),
    reason,
  ]);
  return section(title, ['ID', 'SCOPE', 'BY', 'SINCE', 'REASON'], rows);
}

/** Left out when it has no rows. */
export function section(title: string, columns: string[], rows: Line[][]): Line[] {
  if (rows.length === 0) return [];
  return ['', styled('bold', title), ...indent(table([headings(...columns), ...rows]))];
}
