import { ruleOn, tally, verdictOf, type Cell, type Release } from '@aegis/protocol';

const NONE: ReadonlySet<Release> = new Set();

/** For each of the users' own lenses, the open releases whose tiers list it and that lack its verdict. */
export class Dockets {
  private readonly byLens = new Map<string, Set<Release>>();

  /** @param onListed Told the lens whose docket has grown. */
  constructor(
    private readonly cell: Cell,
    private readonly onListed: (lens: string) => void,
  ) {
    const review = (release: Release): void => this.review(release);
    for (const release of cell.open.values()) review(release);
    cell.observe({ opened: review, touched: review, ended: (release) => this.list(release, []) });
  }

  of(lens: string): ReadonlySet<Release> {
    return this.byLens.get(lens) ?? NONE;
  }

  private review(release: Release): void {
    const { cell } = this;
    if (cell.state.configuration.lenses.size === 0 && this.byLens.size === 0) return;
    const mayList = ruleOn(cell, release).tiers.some(
      ({ ownLenses, escalate }) => ownLenses.length > 0 || escalate,
    );
    const lenses = mayList ? tally(cell, release).tiers.flatMap((tier) => tier.ownLenses) : [];
    this.list(
      release,
      lenses.filter((lens) => !verdictOf(release, lens)),
    );
  }

  private list(release: Release, lenses: readonly string[]): void {
    for (const [lens, docket] of this.byLens) {
      if (!lenses.includes(lens) && docket.delete(release) && docket.size === 0)
        this.byLens.delete(lens);
    }
    for (const lens of lenses) {
      const docket = this.byLens.get(lens) ?? new Set();
      if (docket.has(release)) continue;
      this.byLens.set(lens, docket.add(release));
      this.onListed(lens);
    }
  }
}
