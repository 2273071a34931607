import type { Draft } from './events.ts';

/** A permit carries one event of each signer whole, so theirs stay short. */
const MAX_IN_PERMIT_EVENT = 8;
const MAX_IN_EVENT = 256;

/** Folds each draft into an earlier one that says the same of other releases. */
export class DraftMerger {
  private readonly open = new Map<string, string[]>();

  /** Whether an earlier draft has taken this one's releases. If not, later ones may be added to this one. */
  absorb({ type, payload }: Draft): boolean {
    if (!('releases' in payload)) return false;
    const statement = type + JSON.stringify({ ...payload, releases: undefined });
    const earlier = this.open.get(statement);
    const max =
      type === 'release.attested' || type === 'release.permitted'
        ? MAX_IN_PERMIT_EVENT
        : MAX_IN_EVENT;
    if (earlier && earlier.length + payload.releases.length <= max) {
      earlier.push(...payload.releases);
      return true;
    }
    this.open.set(statement, payload.releases);
    return false;
  }
}
