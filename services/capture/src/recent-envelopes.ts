import type { Store, Table } from '@aegis/protocol';

const SWEEP_INTERVAL_MS = 10_000;

/** Which requests of an envelope are on the ledger, kept for as long as the envelope could be sent again. */
export class RecentEnvelopes {
  /** `recorded` has a character for each request: `1` if it is on the ledger. */
  private readonly rows: Table<{ expiresMs: number; recorded: string }>;
  private nextSweepMs = 0;

  constructor(store: Store) {
    this.rows = store.table('recent-envelopes');
  }

  has(signature: string, item: number): boolean {
    return this.rows.get(signature)?.recorded[item] === '1';
  }

  add(
    { signature, expires_at }: { signature: string; expires_at: string },
    items: number[],
    timeMs: number,
  ): void {
    const marks = Array.from(this.rows.get(signature)?.recorded ?? '');
    for (const item of items) marks[item] = '1';
    const recorded = Array.from(marks, (mark: string | undefined) => mark ?? '0').join('');
    this.rows.set(signature, { expiresMs: Date.parse(expires_at), recorded });
    if (timeMs < this.nextSweepMs) return;
    this.nextSweepMs = timeMs + SWEEP_INTERVAL_MS;
    for (const [key, { expiresMs }] of this.rows.entries())
      if (expiresMs < timeMs) this.rows.delete(key);
  }
}
