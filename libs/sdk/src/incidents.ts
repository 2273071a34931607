import { setTimeout as sleep } from 'node:timers/promises';
import { randomHex } from '@aegis/evidence';
import { BOUNDS, isUnfinished, type CaseHeading, type CaseView } from '@aegis/protocol';
import type { Circumstances, Plan } from '@aegis/protocol/deliberation';
import type { AttachmentClient } from './attachments.ts';
import { UnavailableError } from './errors.ts';
import type { Outbox } from './outbox.ts';
import type { WaitOptions } from './releaser.ts';

const REPOLL_MS = 50;

export interface IncidentOptions extends Circumstances {
  /** Reporting again with the same key gives the first case. Random by default. */
  idempotencyKey?: string | undefined;
}

export interface EditOptions {
  /** The release of the plan that waits. Leave it out to write a plan where none does. */
  replaces?: string | undefined;
  reason?: string | undefined;
}

/** The swarm's cases. A plan is a release, so `show` and `vote` decide it. */
export class CaseClient {
  constructor(
    private readonly outbox: Outbox,
    private readonly attachments: AttachmentClient,
  ) {}

  /** Reports an incident, as text or the bytes of a JPEG, PNG or WebP image. Resolves once that is recorded. */
  async report(content: string | Uint8Array, options: IncidentOptions = {}): Promise<CaseView> {
    const { idempotencyKey: key = randomHex(16), ...circumstances } = options;
    try {
      const attachments = await this.attachments.upload({ incident: content }, key);
      return await this.outbox.query({
        ...circumstances,
        kind: 'assess',
        idempotency_key: key,
        attachments,
      });
    } catch (error) {
      if (error instanceof UnavailableError) error.idempotencyKey = key;
      throw error;
    }
  }

  /** An incident's case, or that of a release by the release's id. */
  show(id: string): Promise<CaseView> {
    return this.outbox.query({ kind: 'case', case: id });
  }

  /** Gives the case now and after each change, until the swarm has no more to do or the wait is over. */
  async *follow(id: string, { waitMs = Infinity }: WaitOptions = {}): AsyncGenerator<CaseView> {
    const untilMs = performance.now() + waitMs;
    for (let after = 0; ;) {
      const wait_ms = Math.ceil(
        Math.max(0, Math.min(BOUNDS.longPollMs, untilMs - performance.now())),
      );
      const view = await this.outbox.query({ kind: 'case', case: id, after, wait_ms }, wait_ms);
      if (view.version > after) yield view;
      // The cell answers early when it is stopping.
      else await sleep(REPOLL_MS);
      if (!isWithSwarm(view) || performance.now() >= untilMs) return;
      after = view.version;
    }
  }

  /** The last that `follow` gives. */
  async wait(id: string, options: WaitOptions = {}): Promise<CaseView> {
    let last: CaseView | undefined;
    for await (const view of this.follow(id, options)) last = view;
    return last ?? this.show(id);
  }

  /** The incidents that are still to get a plan or be dismissed: all for an operator, its own for an agent. */
  async undecided(): Promise<CaseHeading[]> {
    const pages = await this.outbox.pages({ kind: 'cases' }, (_, offset) => ({ offset }));
    return pages.flatMap((page) => page.cases);
  }

  /** An officer's own plan. It is the last of `plans`, and the swarm then asks for it as a new release. */
  modify(id: string, plan: Plan, { replaces, reason }: EditOptions = {}): Promise<CaseView> {
    const nonce = randomHex(16);
    return this.outbox.query({ kind: 'modify', case: id, replaces, plan, reason, nonce });
  }

  /** An officer closes an incident that has no plan. */
  dismiss(id: string, reason?: string): Promise<CaseView> {
    return this.outbox.tell({ kind: 'dismiss', case: id, reason });
  }
}

/** Whether a stage is still to run, or a plan to be asked for. */
export function isWithSwarm({ status, plans }: CaseView): boolean {
  return isUnfinished(status) || plans.some(({ outcome }) => outcome === 'due');
}
