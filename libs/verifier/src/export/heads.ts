import { genesisHash, type BlockCertificate, type Trust } from '@aegis/evidence';

/** As many as the cell's own readers keep: both must come to the same verdict on a repeated block. */
const HEADS_KEPT = 64;

type Head = [count: number, hash: string];

export interface WriterChain {
  writer: string;
  /** The latest, oldest first. */
  heads: Head[];
  issued_at: string;
}

/** Where each writer's chain stands. */
export class Heads {
  private readonly chains: Map<string, WriterChain>;

  constructor(
    private readonly trust: Trust,
    chains: readonly WriterChain[] = [],
  ) {
    this.chains = new Map(structuredClone(chains).map((chain) => [chain.writer, chain]));
  }

  snapshot(): WriterChain[] {
    return structuredClone([...this.chains.values()]);
  }

  count(writer: string): number {
    return this.chains.get(writer)?.heads.at(-1)?.[0] ?? 0;
  }

  /** Moves the writer's head to this block if the block follows it. */
  extend(certificate: BlockCertificate): 'extended' | 'replayed' | 'broken' {
    const { agent_id: writer, event_count, head_hash, issued_at, block } = certificate;
    const chain = this.chains.get(writer) ?? { writer, heads: [], issued_at };
    const [count, hash] = chain.heads.at(-1) ?? [0, originOf(this.trust, writer)];
    if (event_count <= count)
      return this.contradicts(writer, [event_count, head_hash]) ? 'broken' : 'replayed';
    const follows = event_count - block.size === count && block.prev_hash === hash;
    if (!follows || issued_at < chain.issued_at) return 'broken';
    if (chain.heads.push([event_count, head_hash]) > HEADS_KEPT) chain.heads.shift();
    chain.issued_at = issued_at;
    this.chains.set(writer, chain);
    return 'extended';
  }

  /** Whether the chain never had that head. One too old to tell is let pass. */
  contradicts(writer: string, [count, hash]: Head): boolean {
    const heads = this.chains.get(writer)?.heads ?? [];
    const match = heads.findLast(([known]) => known <= count);
    return match ? match[0] !== count || match[1] !== hash : heads.length < HEADS_KEPT;
  }
}

export function isOfChain(trust: Trust, writer: string, certificate: BlockCertificate): boolean {
  return (
    certificate.chain_id === trust.cell &&
    certificate.agent_id === writer &&
    certificate.genesis_hash === originOf(trust, writer)
  );
}

function originOf({ cell, created_at }: Trust, writer: string): string {
  return genesisHash({ chain_id: cell, agent_id: writer, created_at });
}
