import {
  peekCheckpoint,
  type Block,
  type BundleBuilder,
  type CheckedBundle,
  type Trust,
} from '@aegis/evidence';
import {
  agentBundleBuilder,
  AgentEvents,
  coverageSchema,
  type Coverage,
  type LedgerMessage,
} from '@aegis/protocol';
import type { LedgerVerifier } from '@aegis/verifier/export';
import { AuditError } from './error.ts';
import type { Observations } from './observations.ts';

/** Derives an agent's bundle anew from the export, and compares the two chains. */
export class BundleCheck {
  private readonly coverage: Coverage;
  private readonly events: AgentEvents;
  private readonly derived: BundleBuilder;
  private readonly agent: string;
  private root: string | undefined;
  private outside = 0;

  /** @param bundle One that has verified under the same trust file. */
  constructor(
    trust: Trust,
    private readonly bundle: CheckedBundle,
  ) {
    const coverage = coverageSchema.safeParse(bundle.certificate).data;
    if (coverage?.cell !== trust.cell)
      throw new AuditError('wrong_bundle', "the bundle is not an agent's bundle from this cell");
    this.coverage = coverage;
    this.agent = bundle.chain.agent_id;
    this.events = new AgentEvents(trust.cell, this.agent);
    this.derived = agentBundleBuilder(trust, this.agent, coverage.range.from);
  }

  /** @param ledger Having just read the message. */
  read(message: LedgerMessage, block: Block | undefined, ledger: LedgerVerifier): void {
    const { sequence } = message;
    const { range, checkpoint } = this.coverage;
    for (const event of block ? this.events.project(message, block) : []) {
      if (sequence < range.from || sequence > range.to) this.outside++;
      else this.derived.append({ ...event, withhold: true });
    }
    if (
      sequence >= range.to &&
      this.root === undefined &&
      sequence === peekCheckpoint(checkpoint).size
    )
      this.root = ledger.tree.rootAt(sequence);
  }

  /** Records what is wrong with the bundle, and says what was compared. */
  finish({ violations, notices }: Observations): string {
    const { agent, bundle, derived, outside } = this;
    const { range, checkpoint } = this.coverage;
    const { size, root } = peekCheckpoint(checkpoint);
    if (this.root === undefined)
      throw new AuditError(
        'wrong_bundle',
        `the bundle needs the ledger up to message ${size}, and the export ends before that`,
      );
    const span = `messages ${range.from} to ${range.to}`;
    if (root !== this.root)
      violations.add({
        kind: 'bundle',
        message: `the bundle of ${agent} names a checkpoint of another ledger`,
      });
    else if (derived.head !== bundle.certificate.head_hash) {
      const message = `the bundle of ${agent} is not what the ledger says: it has ${bundle.events} events, and ${span} give ${derived.count}${derived.count === bundle.events ? ' that differ' : ''}`;
      violations.add({ kind: 'bundle', message });
    }
    if (outside > 0)
      notices.add({
        kind: 'bundle',
        message: `the bundle of ${agent} covers ${span}, and the export has ${outside} more of its events`,
      });
    return `That the bundle of ${agent} holds all of its events in ${span}, and no others.`;
  }
}
