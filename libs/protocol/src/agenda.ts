import type { Cell } from './cell.ts';
import type { Draft } from './events.ts';
import type { Release } from './release.ts';

/** Overdue releases are looked for no more often than this, because it takes a scan of all that wait. */
const SCAN_INTERVAL_MS = 100;

/**
 * The open releases that a service has yet to look at. One stays listed until a look finds nothing to
 * write, so an append that is lost or cut short needs no undoing.
 */
export class Agenda {
  private readonly due: Set<Release>;
  private readonly deferred = new Map<Release, number>();
  private nextScanMs = Infinity;

  constructor(cell: Cell) {
    this.due = new Set(cell.open.values());
    const add = (release: Release): void => void this.due.add(release);
    cell.observe({
      opened: add,
      touched: add,
      ended: (release) => {
        this.due.delete(release);
        this.deferred.delete(release);
      },
    });
  }

  get wakeAtMs(): number {
    return this.deferred.size > 0 ? this.nextScanMs : Infinity;
  }

  /** Lists the release again at that time, if nothing touches it before. */
  defer(release: Release, untilMs: number): void {
    this.deferred.set(release, untilMs);
    this.nextScanMs = Math.min(this.nextScanMs, untilMs);
  }

  *review(nowMs: number, look: (release: Release) => Draft | undefined): Generator<Draft> {
    if (nowMs >= this.nextScanMs) this.listOverdue(nowMs);
    for (const release of this.due) {
      const draft = look(release);
      if (draft) yield draft;
      else this.due.delete(release);
    }
  }

  private listOverdue(nowMs: number): void {
    let earliestMs = Infinity;
    for (const [release, untilMs] of this.deferred) {
      if (untilMs > nowMs) earliestMs = Math.min(earliestMs, untilMs);
      else {
        this.deferred.delete(release);
        this.due.add(release);
      }
    }
    this.nextScanMs = Math.max(earliestMs, nowMs + SCAN_INTERVAL_MS);
  }
}
