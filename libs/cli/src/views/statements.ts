import type { FiledStatement } from '@aegis/sdk';
import { facts, indent, styled, table, type Line } from '../terminal/text.ts';
import { formatTime } from '../terminal/units.ts';

/** The bar keeps a filer's lines from passing for another statement. */
export function statementLines(statements: readonly FiledStatement[]): Line[] {
  return statements.flatMap(
    ({ id, type, decision, by, role, at, against, text, attachments = [] }, index): Line[] => [
      ...(index > 0 ? [''] : []),
      [styled('bold', `${type} ${id}`), `  by ${by} (${role})  `, styled('dim', formatTime(at))],
      ...indent([
        ...facts([
          ['against', `${against.type} ${against.id}`],
          ['decision', decision],
          ['attachments', ...table(attachments.map(({ name, hash }) => [name, hash]))],
        ]),
        ...text.split('\n').map((line) => `│ ${line}`),
      ]),
    ],
  );
}
