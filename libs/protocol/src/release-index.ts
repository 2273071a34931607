import type { Report } from './answers.ts';
import type { Position } from './events.ts';
import {
  holderProof,
  type Ending,
  type Holding,
  type OperatorVote,
  type Release,
} from './release.ts';
import type { Archive, Store } from './store.ts';

/** What is kept of a release that has ended. The rest is read from the ledger at these positions. */
export interface PastRelease extends Holding {
  hash: string;
  proof: string;
  position: Position;
  item: number;
  verdicts: Position[];
  votes: OperatorVote[];
  attested: Position | undefined;
  ending: Ending;
  report?: Report;
  redeemed?: { by: string; at: string; redemption: string };
}

export class ReleaseIndex {
  private readonly rows: Archive<PastRelease>;

  constructor(store: Store) {
    this.rows = store.archive('releases');
  }

  get(id: string): PastRelease | undefined {
    return this.rows.get(id);
  }

  add(release: Release, ending: Ending): void {
    this.rows.set(release.id, {
      agent: release.origin.agent,
      key: release.origin.key,
      resource: release.request.resource,
      tether: release.request.tether,
      hash: release.hash,
      proof: holderProof(release.text),
      position: release.position,
      item: release.item,
      verdicts: release.verdicts.map(({ position }) => position),
      votes: release.votes,
      attested: release.attestation?.position,
      ending,
    });
  }

  /** `done` is final, so that a retry is never told to act again. */
  report(id: string, agent: string, report: Report): void {
    const past = this.get(id);
    if (past?.agent !== agent || past.ending.outcome !== 'permitted') return;
    if (past.report?.status !== 'done') this.rows.set(id, { ...past, report });
  }

  redeem(id: string, redeemed: NonNullable<PastRelease['redeemed']>): void {
    const past = this.get(id);
    if (past && !past.redeemed) this.rows.set(id, { ...past, redeemed });
  }
}
