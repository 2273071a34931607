import {
  isoTime,
  isSameDocument,
  isWithin,
  page,
  resolvePoint,
  type Cell,
  type Difference,
  type DiffPage,
  type LogEntry,
  type LogPage,
  type RequestOf,
} from '@aegis/protocol';

export function diff(cell: Cell, query: RequestOf<'diff'>): DiffPage {
  const { revisions } = cell.past;
  const from = resolvePoint(cell, query.from).revision;
  const to = query.to ? resolvePoint(cell, query.to).revision : cell.state.versions.revision;
  const prefixes = query.prefix === undefined ? undefined : [query.prefix];
  const { items, next } = page(
    revisions.names(),
    query.offset,
    (resource): Difference | undefined => {
      if (revisions.lastChange(resource) <= Math.min(from, to) || !isWithin(resource, prefixes))
        return undefined;
      const before = revisions.versionAt(resource, from)?.document;
      const after = revisions.versionAt(resource, to)?.document;
      return isSameDocument(before, after) ? undefined : { resource, before, after };
    },
  );
  return { from, to, changes: items, next };
}

export function log(cell: Cell, { resource, before = Infinity }: RequestOf<'log'>): LogPage {
  const { revisions } = cell.past;
  const { items, next } = page(
    revisions.history(resource, before - 1),
    0,
    ({ revision, agent, document }): LogEntry => {
      const { timeMs = 0, action = '', release } = revisions.get(revision) ?? {};
      return { revision, at: isoTime(timeMs), agent, action, release, document };
    },
  );
  return { versions: items, next: next === undefined ? undefined : items.at(-1)?.revision };
}
