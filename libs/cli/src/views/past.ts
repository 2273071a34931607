import type { LoggedRelease, SqlResult } from '@aegis/sdk';
import { headings, styled, table, type Line } from '../terminal/text.ts';
import { countOf, formatTime } from '../terminal/units.ts';
import { outcomeLabel } from './outcome.ts';

export const LOG_HEADINGS = headings(
  'TIME',
  'RELEASE',
  'OUTCOME',
  'AGENT',
  'ACTION',
  'RESOURCE',
  'WHY',
);

export function loggedCells(release: LoggedRelease): Line[] {
  const { at, id, agent, action, resource, reasons } = release;
  return [formatTime(at), id, outcomeLabel(release), agent, action, resource, reasons.join('; ')];
}

export function sqlLines({ columns, rows }: SqlResult): Line[] {
  const cells = rows.map((row) =>
    row.map((value): Line => {
      if (value === null) return styled('dim', 'NULL');
      return typeof value === 'string' ? value : JSON.stringify(value);
    }),
  );
  return [
    ...table([headings(...columns.map(({ name }) => name)), ...cells]),
    styled('dim', countOf(rows.length, 'row')),
  ];
}
