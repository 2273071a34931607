import { utf8Length } from '@aegis/evidence';

/** With one more item of the largest size, a page still fits in a message. */
export const PAGE_BYTES = 256 << 10;
/** A page is built in one go, and other work waits meanwhile. */
export const PAGE_SOURCES = 20_000;

/** One page of what `pick` makes of the sources from `offset` on, and the offset of the next. */
export function page<Source, Item>(
  sources: Iterable<Source>,
  offset: number | undefined,
  pick: (source: Source) => Item | undefined,
): { items: Item[]; next?: number } {
  const items: Item[] = [];
  const first = offset ?? 0;
  let position = 0;
  let bytes = 0;
  for (const source of sources) {
    if (bytes >= PAGE_BYTES || position >= first + PAGE_SOURCES) return { items, next: position };
    if (position++ < first) continue;
    const item = pick(source);
    if (item === undefined) continue;
    items.push(item);
    bytes += utf8Length(JSON.stringify(item));
  }
  return { items };
}
