import type { Report } from './answers.ts';
import type { Position } from './events.ts';
import {
  holderProof,
  holdingOf,
  type Ending,
  type Holding,
  type OperatorVote,
  type Release,
  type Verdict,
} from './release.ts';
import { Series, type Archive, type Store } from './store.ts';

const NOT_KEPT = -1;

/** What is kept of a release that has ended. The rest is read from the ledger at these positions. */
export interface PastRelease extends Holding {
  hash: string;
  proof: string;
  position: Position;
  item: number;
  /** That of a user's lens is kept whole, since it is no event of its own. */
  verdicts: (Position | Verdict)[];
  votes: OperatorVote[];
  attested: Position | undefined;
  ending: Ending;
  report?: Report;
  redeemed?: { by: string; at: string; redemption: string };
}

export class ReleaseIndex {
  /** Ids come in random order, and a store takes such keys quickly only if their rows are small. */
  private readonly places: Archive<number>;
  private readonly rows: Series<PastRelease>;

  constructor(
    store: Store,
    private readonly keepsAll: boolean,
  ) {
    this.places = store.archive('release-places');
    this.rows = new Series(store, 'releases');
  }

  has(id: string): boolean {
    return this.places.get(id) !== undefined;
  }

  get(id: string): PastRelease | undefined {
    const place = this.places.get(id);
    return place === undefined || place === NOT_KEPT ? undefined : this.rows.at(place);
  }

  add(release: Release, ending: Ending): void {
    if (!this.keepsAll && ending.revision === undefined) {
      this.places.set(release.id, NOT_KEPT);
      return;
    }
    const { agent, key, resource, tether } = holdingOf(release);
    const place = this.rows.push({
      agent,
      key,
      resource,
      tether,
      hash: release.hash,
      proof: holderProof(release.text),
      position: release.position,
      item: release.item,
      verdicts: release.verdicts.map((verdict) => (verdict.signer ? verdict : verdict.position)),
      votes: release.votes,
      attested: (ending.observed ? release.observation : release.attestation)?.position,
      ending,
    });
    this.places.set(release.id, place);
  }

  /** `done` is final, so that a retry is never told to act again. */
  report(id: string, agent: string, report: Report): void {
    const past = this.get(id);
    if (past?.agent !== agent || past.ending.outcome !== 'permitted') return;
    if (past.report?.status !== 'done') this.replace(id, { ...past, report });
  }

  redeem(id: string, redeemed: NonNullable<PastRelease['redeemed']>): void {
    const past = this.get(id);
    if (past && !past.redeemed) this.replace(id, { ...past, redeemed });
  }

  private replace(id: string, past: PastRelease): void {
    this.rows.set(this.places.get(id) as number, past);
  }
}
