import { setTimeout as sleep } from 'node:timers/promises';
import type { BundleHead } from '@aegis/evidence';
import type { LedgerScanner, Runtime } from '@aegis/ledger';
import {
  AgentChain,
  checkpointSealing,
  hasStanding,
  isoTime,
  LedgerDamage,
  openSignedRequest,
  Refusal,
  unavailable,
  type BundleProgress,
  type Coverage,
  type RequestOf,
  type SignedRequest,
} from '@aegis/protocol';

/** Below the time that capture waits for a reply. */
const HOLD_MS = 1000;
const ABANDONED_MS = 5000;
const MOST_QUEUED = 64;

interface Job {
  head: Promise<BundleHead>;
  /** Forgets the job unless capture keeps asking. */
  expiry: NodeJS.Timeout;
}

/** Certifies agents' bundles, one at a time. It is told whose and which range, and derives all the rest. */
export class AgentBundles {
  /** By the signature of the request. */
  private readonly jobs = new Map<string, Job>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly runtime: Runtime,
    private readonly scanner: LedgerScanner,
  ) {}

  /** @throws Refusal */
  async poll(signed: SignedRequest): Promise<BundleProgress> {
    const job = this.jobs.get(signed.signature) ?? this.start(signed);
    job.expiry.refresh();
    const outcome = await Promise.race([job.head, sleep(HOLD_MS, undefined)]).catch(
      (error: unknown) => {
        this.forget(signed.signature);
        throw error instanceof LedgerDamage ? new Refusal('ledger_damaged', error.message) : error;
      },
    );
    if (outcome) this.forget(signed.signature);
    return { head: outcome };
  }

  private start(signed: SignedRequest): Job {
    const { signer, request } = openSignedRequest(this.runtime.cell, signed, this.runtime.nowMs());
    if (request.kind !== 'agent_bundle')
      throw new Refusal('malformed', 'expected a request of kind agent_bundle');
    if (!hasStanding(signer, request.agent))
      throw new Refusal('forbidden', `${signer.name} may have only its own bundle`);
    if ((request.from ?? 1) > (request.to ?? Infinity))
      throw new Refusal('malformed', 'the range ends before it starts');
    if (this.jobs.size >= MOST_QUEUED) {
      throw new Refusal('overloaded', `${MOST_QUEUED} bundles are waiting to be certified`, {
        retry_after_ms: 5000,
      });
    }
    const isWanted = (): boolean => this.jobs.get(signed.signature) === job;
    const job: Job = {
      head: this.queue.then(() => this.certify(request, isWanted)),
      expiry: setTimeout(() => this.forget(signed.signature), ABANDONED_MS).unref(),
    };
    this.queue = job.head.catch(() => undefined);
    this.jobs.set(signed.signature, job);
    return job;
  }

  private forget(signature: string): void {
    clearTimeout(this.jobs.get(signature)?.expiry);
    this.jobs.delete(signature);
  }

  private async certify(
    { agent, from = 1, to: wantedTo }: RequestOf<'agent_bundle'>,
    isWanted: () => boolean,
  ): Promise<BundleHead> {
    const { runtime, scanner } = this;
    const last = await scanner.lastSequence(wantedTo ?? from);
    const to = wantedTo ?? last;
    const chain = new AgentChain(runtime.parts.trust, agent, { from, to }, true);
    for await (const batch of scanner.scan(0)) {
      if (!isWanted()) break;
      for (const message of batch) {
        const { block } = await scanner.inTurn(() => chain.read(message));
        // Its block names the head of every chain, and so shows that nothing was left out on the way here.
        const checkpoint =
          block &&
          message.writer === runtime.service.name &&
          checkpointSealing(to, message.sequence, block.events);
        if (!checkpoint) continue;
        const range = { from, to: Math.min(to, checkpoint.size) };
        return this.sign(chain, { cell: runtime.cell.id, checkpoint: checkpoint.note, range });
      }
    }
    throw unavailable('nobody was waiting for the bundle any more');
  }

  private sign({ builder }: AgentChain, coverage: Coverage): BundleHead {
    const { runtime } = this;
    if (builder.count === 0) {
      throw new Refusal(
        'not_found',
        `the ledger has no event of ${builder.chain.agent_id} from message ${coverage.range.from} to ${coverage.range.to}`,
      );
    }
    const lineage = runtime.cell.roster.lineage();
    return builder.certify(runtime.keys.current, isoTime(runtime.nowMs()), {
      ...coverage,
      lineage,
    });
  }
}
