import { canonicalJson, isSameJson, utf8Length, type EventText } from '@aegis/evidence';
import { BOUNDS } from './bounds.ts';
import type { Draft } from './events.ts';

/** A permit carries one event of each signer whole, so theirs stay short. */
const MAX_IN_PERMIT_EVENT = 8;
const MAX_IN_EVENT = 256;
const TETHERS_PER_EVENT = 2000;
/** A release's reference, quoted, and its comma. */
const REF_BYTES = 100;

/** Takes drafts until a block is full, folding each into an earlier one that says the same of other releases. */
export function fillBlock(drafts: Iterable<Draft>): EventText[] {
  const events: { type: string; payload: string | object }[] = [];
  const listsByStatement = new Map<string, string[]>();
  let bytes = 0;
  let previous: { draft: Draft; list: string[] } | undefined;
  for (const draft of drafts) {
    const { type, payload } = draft;
    const releases = 'releases' in payload ? payload.releases : undefined;
    // Most drafts say what the one before did, which is quicker to see than to spell out.
    if (
      releases &&
      previous &&
      previous.list.length < maxReleases(type) &&
      saysTheSame(previous.draft, draft)
    ) {
      bytes += releases.length * REF_BYTES;
      if (bytes > BOUNDS.blockEventBytes) break;
      previous.list.push(...releases);
      continue;
    }
    const text = releases ? JSON.stringify({ ...payload, releases: [] }) : canonicalJson(payload);
    const list = releases && listsByStatement.get(type + text);
    const joins = list !== undefined && list.length < maxReleases(type);
    bytes += (releases?.length ?? 0) * REF_BYTES + (joins ? 0 : type.length + utf8Length(text) + 2);
    if (bytes > BOUNDS.blockEventBytes) {
      if (events.length === 0) throw new Error(`a ${type} event is larger than a block`);
      break;
    }
    // No later permit may be moved ahead of a revision, on which it could depend.
    if ('revision' in payload && payload.revision !== undefined) listsByStatement.clear();
    if (!releases) events.push({ type, payload: text });
    else if (joins) list.push(...releases);
    else {
      listsByStatement.set(type + text, releases);
      events.push({ type, payload });
    }
    previous = releases && { draft, list: joins ? list : releases };
  }
  return events.map(({ type, payload }) => ({
    type,
    payload: typeof payload === 'string' ? payload : canonicalJson(payload),
  }));
}

/** The lists for as many events as it takes to name these tethers. */
export function* tetherLists(ids: readonly string[]): Generator<string[]> {
  for (let first = 0; first < ids.length; first += TETHERS_PER_EVENT)
    yield ids.slice(first, first + TETHERS_PER_EVENT);
}

function maxReleases(type: Draft['type']): number {
  return type === 'release.attested' || type === 'release.permitted'
    ? MAX_IN_PERMIT_EVENT
    : MAX_IN_EVENT;
}

function saysTheSame(one: Draft, other: Draft): boolean {
  if (one.type !== other.type) return false;
  const first: Record<string, unknown> = one.payload;
  const second: Record<string, unknown> = other.payload;
  for (const field in first)
    if (field !== 'releases' && !isSameJson(first[field], second[field])) return false;
  for (const field in second) if (!(field in first)) return false;
  return true;
}
