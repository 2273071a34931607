import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '@aegis/evidence';
import type { Runtime } from '@aegis/ledger';
import {
  boundReasons,
  isUnfinished,
  planRequest,
  statusOf,
  withoutSecrets,
  type CaseFile,
  type Cases,
  type Draft,
} from '@aegis/protocol';
import { UnavailableError } from '@aegis/sdk';
import {
  foldCase,
  incidentFrom,
  messageOf,
  nextStep,
  runStage,
  secretsIn,
  type Rules,
  type Settings,
  type Subject,
} from '@aegis/swarm';
import type { Door } from './door.ts';
import { releaseSubject } from './release-subject.ts';

const RETRY_MS = 500;
/** Capture may not yet have read what the swarm has, so its first refusals are not final. */
const ATTEMPTS = 3;
const READ_BACK_MS = 5000;

type Task = (signal: AbortSignal) => Promise<Draft | undefined>;

/**
 * Runs the oldest cases' next stages, and asks for plans. A stage starts only when the one before has
 * been read back from the ledger, so a restart repeats at most the stages that were under way.
 */
export class Casework {
  /** By case: what is to be written, until the case changes. */
  private readonly drafts = new Map<string, Draft>();
  private readonly running = new Map<string, AbortController>();
  private needsReview = true;

  constructor(
    private readonly runtime: Runtime,
    private readonly cases: Cases,
    private readonly settings: Settings,
    private readonly door: Door,
  ) {}

  decide(): Iterable<Draft> {
    if (this.needsReview) this.review();
    return this.drafts.values();
  }

  changed({ id }: CaseFile): void {
    this.drafts.delete(id);
    this.running.get(id)?.abort();
    this.needsReview = true;
  }

  drop(id: string, why: string): void {
    if (this.cases.working.has(id)) this.drafts.set(id, this.dropDraft(id, why));
  }

  stop(): void {
    for (const controller of this.running.values()) controller.abort();
  }

  private review(): void {
    this.needsReview = false;
    let slots = this.settings.concurrentCases;
    for (const id of this.cases.working.keys()) {
      const file = this.cases.get(id);
      if (!file) continue;
      const deliberates = isUnfinished(statusOf(file));
      if ((deliberates && slots-- <= 0) || this.running.has(id) || this.drafts.has(id)) continue;
      const { rules } = file;
      if (!deliberates) this.askForPlan(file);
      else if (rules) this.start(id, (signal) => this.stage(file, rules, signal));
      else {
        const payload = { case: id, rules: this.settings.rules };
        this.drafts.set(id, { type: 'case.opened', payload });
      }
    }
  }

  private async stage(
    file: CaseFile,
    rules: Rules,
    signal: AbortSignal,
  ): Promise<Draft | undefined> {
    const image =
      file.attachment === undefined ? undefined : await this.door.download(file.attachment);
    const step = nextStep(foldCase({ subject: this.subjectOf(file, image), rules }, file.stages));
    if (!('stage' in step)) return undefined;
    const record = await runStage(step, this.settings, { image, signal });
    const payload = { case: file.id, record: record as Json };
    return { type: 'case.staged', payload };
  }

  private subjectOf({ id, subject }: CaseFile, content: Uint8Array | undefined): Subject {
    if (subject.kind === 'incident' && content) return incidentFrom(content, subject);
    const { cell } = this.runtime;
    const release = cell.open.get(id);
    if (!release) throw new Error('the release has ended');
    return releaseSubject(cell, release);
  }

  /** An edit waits for the plan that it replaces to end, so that at most one of them is permitted. */
  private askForPlan({ id, plans }: CaseFile): void {
    const due = plans.find(({ outcome }) => outcome === 'due');
    if (!due || plans.some(({ outcome }) => outcome === 'pending')) return;
    this.start(id, async (signal) => {
      await this.door.ask(planRequest(id, due.params));
      await this.runtime.until(() => signal.aborted, READ_BACK_MS);
      return undefined;
    });
  }

  private start(id: string, task: Task): void {
    const controller = new AbortController();
    const { signal } = controller;
    this.running.set(id, controller);
    void this.persevere(id, task, signal).then((draft) => {
      this.running.delete(id);
      if (draft && !signal.aborted) this.drafts.set(id, draft);
      this.needsReview = true;
      this.runtime.wake();
    });
  }

  /** A model's or a tool's failure is a record, and never comes here. */
  private async persevere(id: string, task: Task, signal: AbortSignal): Promise<Draft | undefined> {
    for (let failures = 0; ;) {
      try {
        return signal.aborted ? undefined : await task(signal);
      } catch (error) {
        if (signal.aborted) return undefined;
        if (!(error instanceof UnavailableError) && ++failures === ATTEMPTS)
          return this.dropDraft(id, messageOf(error));
      }
      await sleep(RETRY_MS);
    }
  }

  private dropDraft(id: string, why: string): Draft {
    const [reason = ''] = boundReasons([withoutSecrets(why, secretsIn(this.settings))]);
    this.runtime.parts.log.warn({ case: id }, `a case is left to a person: ${reason}`);
    return { type: 'case.dropped', payload: { case: id, reason } };
  }
}
