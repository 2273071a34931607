import type { Cell } from './cell.ts';
import type { Point } from './operations.ts';
import { Refusal } from './refusal.ts';

/**
 * The revision that a point names, and its time. Times are those of the AEGIS-key signer's chain.
 * @throws Refusal
 */
export function resolvePoint(cell: Cell, point: Point): { revision: number; timeMs: number } {
  const newest = cell.state.versions.revision;
  if ('tag' in point) {
    const tag = cell.controls.tags.get(point.tag);
    if (!tag) throw new Refusal('not_found', `there is no tag ${point.tag}`);
    return { revision: tag.revision, timeMs: tag.timeMs };
  }
  // A time before the cell began names its first state: "an hour ago" should not fail in a young cell.
  if ('time_ms' in point)
    return {
      revision: cell.past.revisions.revisionAt(point.time_ms, newest) ?? 0,
      timeMs: point.time_ms,
    };
  const timeMs = cell.past.revisions.get(point.revision)?.timeMs;
  if (timeMs === undefined) {
    throw new Refusal(
      'not_found',
      `there is no revision ${point.revision}; the state is at revision ${newest}`,
    );
  }
  return { revision: point.revision, timeMs };
}
