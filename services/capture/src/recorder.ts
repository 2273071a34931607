import type { Runtime } from '@aegis/ledger';
import { Refusal, timingProblem, unavailable, type Draft, type Payload } from '@aegis/protocol';
import type { Entry, Visit } from './call.ts';
import { LARGEST_BLOCK } from './pacer.ts';

const QUEUE_BYTES = 64 << 20;
const QUEUE_BYTES_PER_AGENT = 16 << 20;
/** Each envelope counts for this much besides its requests, so that tiny ones are bounded too. */
const ENVELOPE_OVERHEAD_BYTES = 1024;

interface Submission {
  visit: Visit;
  entries: (Entry | undefined)[];
  areRecords: boolean;
  bytes: number;
  /** Whether a block has been sealed with it. */
  drafted: boolean;
  finish(refusal?: Refusal): void;
}

/** Queues envelopes for the ledger. Whatever gathers while one block is in flight is the next block. */
export class Recorder {
  private readonly queue = new Set<Submission>();
  private readonly bytesByAgent = new Map<string, number>();
  private bytes = 0;
  private requests = 0;

  constructor(private readonly runtime: Runtime) {}

  /** Requests other than records that wait here. */
  get queuedRequests(): number {
    return this.requests;
  }

  /** Resolves when every entry is on the ledger or is no longer needed. */
  record(
    visit: Visit,
    entries: (Entry | undefined)[],
    areRecords: boolean,
  ): Promise<void> | undefined {
    if (!entries.some((entry) => entry?.isNeeded())) return undefined;
    const { agent, requests } = visit.envelope;
    const bytes = requests.reduce((total, text) => total + text.length, ENVELOPE_OVERHEAD_BYTES);
    if (
      this.bytes + bytes > QUEUE_BYTES ||
      (this.bytesByAgent.get(agent) ?? 0) + bytes > QUEUE_BYTES_PER_AGENT
    ) {
      throw new Refusal('overloaded', 'too much is waiting to be written to the ledger', {
        retry_after_ms: 100,
      });
    }
    return new Promise((resolve, reject) => {
      const { clock } = this.runtime.parts;
      const finish = (refusal?: Refusal): void => {
        cancelTimeout();
        this.queue.delete(submission);
        this.account(submission, -1);
        if (refusal) reject(refusal);
        else resolve();
      };
      const submission = { visit, entries, areRecords, bytes, drafted: false, finish };
      const timeoutMs = Math.ceil((visit.untilMs - clock.elapsedMs()) / 50) * 50;
      const cancelTimeout = clock.after(timeoutMs, () =>
        finish(unavailable('the ledger did not take the request in time')),
      );
      this.queue.add(submission);
      this.account(submission, 1);
      this.runtime.wake();
    });
  }

  /** Called after each of capture's blocks. */
  settle(): void {
    for (const submission of this.queue) {
      if (submission.drafted && !submission.entries.some((entry) => entry?.isNeeded()))
        submission.finish();
    }
  }

  *decide(nowMs: number): Iterable<Draft> {
    const claims = new Set<string>();
    let requests = 0;
    for (const submission of this.queue) {
      const { visit, entries, areRecords } = submission;
      if (!areRecords && (requests += entries.length) > LARGEST_BLOCK) return;
      const problem = timingProblem(visit.envelope, nowMs);
      if (problem) submission.finish(new Refusal('clock_skew', problem));
      else if (!entries.some((entry) => entry?.isNeeded())) submission.finish();
      else {
        const payload = disclose(submission, claims);
        submission.drafted = true;
        if (payload) yield { type: areRecords ? 'records.received' : 'requests.received', payload };
      }
    }
  }

  private account({ visit, entries, areRecords, bytes }: Submission, sign: 1 | -1): void {
    const { agent } = visit.envelope;
    const agentBytes = (this.bytesByAgent.get(agent) ?? 0) + sign * bytes;
    if (agentBytes > 0) this.bytesByAgent.set(agent, agentBytes);
    else this.bytesByAgent.delete(agent);
    this.bytes += sign * bytes;
    if (!areRecords) this.requests += sign * entries.length;
  }
}

/** The envelope with only the hash of each request that is not to be recorded now; undefined if that is all of them. */
function disclose(
  { visit, entries }: Submission,
  claims: Set<string>,
): Payload<'requests.received'> | undefined {
  const { agent, expires_at, issued_at, key, signature } = visit.envelope;
  const requests = visit.envelope.requests.map((text, item) => {
    const entry = entries[item];
    if (!entry?.isNeeded() || (entry.claim !== undefined && claims.has(entry.claim))) {
      return { hash: visit.hashes[item] ?? '' };
    }
    if (entry.claim !== undefined) claims.add(entry.claim);
    return text;
  });
  const disclosesAny = requests.some((request) => typeof request === 'string');
  return disclosesAny ? { agent, expires_at, issued_at, key, requests, signature } : undefined;
}
