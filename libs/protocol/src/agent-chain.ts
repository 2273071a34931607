import { BundleBuilder, type Block, type BundleHead, type Trust } from '@aegis/evidence';
import * as z from 'zod';
import { AgentEvents } from './agent-events.ts';
import * as field from './fields.ts';
import { Replica, type LedgerMessage } from './replica.ts';
import { WRITERS } from './services.ts';
import { MemoryStore } from './store.ts';

/** What the certificate of an agent's bundle says besides the usual. It also has the keys' `lineage`. */
export const coverageSchema = z.object({
  cell: z.string(),
  /** A signed note, of a tree that holds the whole range. */
  checkpoint: z.string(),
  /** The first and last ledger message covered. */
  range: z.strictObject({ from: field.count.positive(), to: field.count }),
});

export type Coverage = z.infer<typeof coverageSchema>;

/** The AEGIS-key signer's answer to capture, which asks again until it has the head. */
export interface BundleProgress {
  head?: BundleHead | undefined;
}

/** Verifies the ledger from its first message, and chains one agent's events in a range of it anew. */
export class AgentChain {
  readonly builder: BundleBuilder;
  private readonly replica: Replica;
  private readonly events: AgentEvents;

  constructor(
    trust: Trust,
    agent: string,
    private readonly range: Coverage['range'],
    private readonly withhold = false,
  ) {
    this.builder = agentBundleBuilder(trust, agent, range.from);
    this.events = new AgentEvents(trust.cell, agent);
    this.replica = new Replica(trust, new MemoryStore(), {
      follows: WRITERS,
      indexed: false,
      onSkipped: () => undefined,
    });
  }

  /**
   * Gives the message's block, if it is valid, and the bundle's lines that come of it.
   * @throws LedgerDamage
   */
  read(message: LedgerMessage): { block: Block | undefined; lines: string[] } {
    const { builder, range, withhold } = this;
    const block = this.replica.read(message);
    const events = block && message.sequence <= range.to ? this.events.project(message, block) : [];
    const lines =
      message.sequence < range.from
        ? []
        : events.map((event) => builder.append({ ...event, withhold }));
    return { block, lines };
  }
}

/** Its `chain_id` is never the cell's own, so no name that an agent takes makes it a writer's chain. */
export function agentBundleBuilder(trust: Trust, agent: string, from: number): BundleBuilder {
  const chain_id = `${trust.cell}/agents/${agent}/${from}`;
  return new BundleBuilder({ chain_id, agent_id: agent, created_at: trust.created_at });
}
