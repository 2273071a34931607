import type { BlockCertificate } from './certificate.ts';
import { genesisHash, type ChainIdentity } from './chain.ts';
import type { Trust } from './trust.ts';

/** How many past heads of each chain are kept to compare with those that other writers name. */
const HEADS_KEPT = 64;

export type Head = [count: number, hash: string];

export interface ChainRow {
  /** Oldest first. */
  heads: Head[];
  timeMs: number;
}

/** By writer. A row is `set` again whenever it has changed. */
export interface ChainRows {
  get(writer: string): ChainRow | undefined;
  set(writer: string, row: ChainRow): unknown;
  keys(): Iterable<string>;
}

/**
 * Where each writer's hash chain stands, as far as this reader has read. The cell's readers and an outside
 * verifier must come to one verdict on every block, or they would build different trees.
 */
export class ChainHeads {
  private readonly origins = new Map<string, string>();

  constructor(
    private readonly trust: Trust,
    private readonly rows: ChainRows = new Map<string, ChainRow>(),
  ) {}

  identity(writer: string): ChainIdentity {
    return { chain_id: this.trust.cell, agent_id: writer, created_at: this.trust.created_at };
  }

  head(writer: string): Head {
    return this.rows.get(writer)?.heads.at(-1) ?? [0, this.origin(writer)];
  }

  heads(): Record<string, Head> {
    return Object.fromEntries([...this.rows.keys()].map((writer) => [writer, this.head(writer)]));
  }

  timeMs(writer: string): number {
    return this.rows.get(writer)?.timeMs ?? 0;
  }

  belongsTo(writer: string, certificate: BlockCertificate): boolean {
    return (
      certificate.chain_id === this.trust.cell &&
      certificate.agent_id === writer &&
      certificate.genesis_hash === this.origin(writer)
    );
  }

  /** Moves the writer's head to this block if the block follows it. */
  extend(
    writer: string,
    certificate: BlockCertificate,
    timeMs: number,
  ): 'extended' | 'replayed' | 'broken' {
    const { event_count, head_hash, block } = certificate;
    const [count, hash] = this.head(writer);
    if (event_count <= count)
      return this.contradicts(writer, [event_count, head_hash]) ? 'broken' : 'replayed';
    if (
      event_count - block.size !== count ||
      block.prev_hash !== hash ||
      timeMs < this.timeMs(writer)
    ) {
      return 'broken';
    }
    const heads = this.rows.get(writer)?.heads ?? [];
    if (heads.push([event_count, head_hash]) > HEADS_KEPT) heads.shift();
    this.rows.set(writer, { heads, timeMs });
    return 'extended';
  }

  /** Whether this reader's copy of a chain never had that head. One too old to tell is let pass. */
  contradicts(writer: string, [count, hash]: readonly [number, string]): boolean {
    const heads = this.rows.get(writer)?.heads ?? [];
    const match = heads.findLast(([known]) => known <= count);
    if (match) return match[0] !== count || match[1] !== hash;
    return heads.length < HEADS_KEPT;
  }

  private origin(writer: string): string {
    let origin = this.origins.get(writer);
    if (origin === undefined)
      this.origins.set(writer, (origin = genesisHash(this.identity(writer))));
    return origin;
  }
}
