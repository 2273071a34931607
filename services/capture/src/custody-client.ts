import type { Bus } from '@aegis/ledger';
import { leaseId, type CustodyCalls, type LeaseAnswer } from '@aegis/protocol';

const BATCH = 512;

type Wanted = CustodyCalls['collect']['input']['wanted'][number];

interface Collection {
  sequence: number;
  wanted: Wanted[];
  answers: Promise<(LeaseAnswer | null)[]>;
}

export class CustodyClient {
  private gathering: Collection | undefined;

  constructor(private readonly bus: Bus) {}

  /**
   * The lease of a permitted release; `pending` while custody does not answer.
   * @param sequence Where the permit is on the ledger.
   */
  async collect(wanted: Wanted, sequence: number): Promise<LeaseAnswer> {
    // One that carries a whole signed request may be large, so it travels alone.
    const collection =
      typeof wanted.sealTo === 'object' ? this.startCollection() : this.sharedCollection();
    const index = collection.wanted.push(wanted) - 1;
    collection.sequence = Math.max(collection.sequence, sequence);
    return (await collection.answers)[index] ?? { id: leaseId(wanted.release), status: 'pending' };
  }

  private sharedCollection(): Collection {
    if (!this.gathering || this.gathering.wanted.length >= BATCH)
      this.gathering = this.startCollection();
    return this.gathering;
  }

  /** Sent after the other permits of the same block have joined it. */
  private startCollection(): Collection {
    const send = (): Promise<(LeaseAnswer | null)[]> => {
      if (this.gathering === collection) this.gathering = undefined;
      return this.call('collect', {
        sequence: collection.sequence,
        wanted: collection.wanted,
      }).catch(() => []);
    };
    const collection: Collection = {
      sequence: 0,
      wanted: [],
      answers: new Promise((resolve) => setImmediate(resolve)).then(send),
    };
    return collection;
  }

  call<Call extends keyof CustodyCalls>(
    call: Call,
    input: CustodyCalls[Call]['input'],
  ): Promise<CustodyCalls[Call]['output']> {
    return this.bus.call('custody', call, input);
  }
}
