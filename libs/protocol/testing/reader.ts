import { MemoryStore, Replica, WRITERS, type Cell, type ReplicaOptions } from '../src/index.ts';
import type { TestLedger } from './ledger.ts';

/** A real replica that catches up with a test's ledger whenever it is looked at. */
export class TestReader {
  /** Why each skipped message or event counted for nothing. */
  readonly skipped: string[] = [];
  private readonly replica: Replica;
  private readonly follows: readonly string[] | 'all';
  private position = 0;

  constructor(
    private readonly ledger: TestLedger,
    {
      follows = 'all',
      indexed = true,
      bystander,
    }: { follows?: readonly string[] | 'all' } & Partial<
      Pick<ReplicaOptions, 'indexed' | 'bystander'>
    > = {},
  ) {
    this.follows = follows;
    this.replica = new Replica(ledger.trust, new MemoryStore(), {
      follows: follows === 'all' ? WRITERS : follows,
      indexed,
      bystander,
      onSkipped: (_, why) => this.skipped.push(why),
    });
  }

  get cell(): Cell {
    return this.read().cell;
  }

  /** @throws LedgerDamage */
  read(): Replica {
    for (const message of this.ledger.messages.slice(this.position)) {
      if (this.follows === 'all' || this.follows.includes(message.writer))
        this.replica.read(message);
      this.position++;
    }
    return this.replica;
  }
}
