import { indent, styled, table, type Line } from '../terminal/text.ts';

const ROWS_SHOWN = 20;

/** A titled table of the first items, or nothing if there are none. */
export function listing<Item>(
  title: string,
  items: readonly Item[],
  rowOf: (item: Item) => Line[],
  total = items.length,
): Line[] {
  if (total === 0) return [];
  const more = total > ROWS_SHOWN ? [`and ${total - ROWS_SHOWN} more: see --json`] : [];
  return [
    '',
    styled('bold', `${title} (${total})`),
    ...indent([...table(items.slice(0, ROWS_SHOWN).map(rowOf)), ...more]),
  ];
}
