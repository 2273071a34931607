import { isSameJson, merkleRoot, releaseId } from '@aegis/evidence';
import { SWARM } from '@aegis/policy';
import {
  incidentId,
  isUndecided,
  stageFor,
  stateOf,
  statusOf,
  type CaseFile,
} from './case-file.ts';
import type { Cell } from './cell.ts';
import { nextStep } from './deliberation/next.ts';
import type { Subject } from './deliberation/subject.ts';
import type { EventHandlers } from './events.ts';
import { isUnfinished, type CasePlan } from './lens-answers.ts';
import { decisionProblem } from './officer.ts';
import type { Origin } from './origin.ts';
import { caseInResource, planRequest, type PlanParams } from './plans.ts';
import type { Ending, Received, Release } from './release.ts';
import type { RequestOf } from './requests.ts';
import type { Archive, Store, Table } from './store.ts';
import { authenticSigner } from './tally.ts';
import { isoTime } from './time.ts';

export interface CaseListener {
  changed?(file: CaseFile): void;
  /** The swarm recorded a stage that the case's rules do not allow there. It counts for nothing. */
  misrecorded?(id: string, problem: string): void;
}

/**
 * The swarm's cases, for capture, the swarm and auditors. Make it before the first message is read, on
 * an indexed cell, and listen with `on`.
 */
export class Cases {
  /** Those with a stage to run or a plan to ask for, oldest first. */
  readonly working: Table<{ kind: Subject['kind']; agent: string }>;
  /** Incidents that are still to get a plan or be dismissed, oldest first. */
  readonly undecided: Table<true>;
  private readonly files: Archive<CaseFile>;

  constructor(
    private readonly cell: Cell,
    store: Store,
    private readonly listener: CaseListener = {},
  ) {
    this.working = store.table('working-cases');
    this.undecided = store.table('undecided-cases');
    this.files = store.archive('cases');
    cell.observe({
      received: (received) => {
        const { kind } = received.request;
        if (kind === 'assess') this.report(received as Received<RequestOf<'assess'>>);
        else if (kind === 'modify' || kind === 'dismiss')
          this.decide(received as Received<RequestOf<typeof kind>>);
      },
      opened: (release) => {
        if (release.origin.agent === SWARM) this.notePlan(release, 'pending');
      },
      ended: (release, ending) => {
        if (release.origin.agent === SWARM) this.notePlan(release, planOutcome(release, ending));
        else if (this.working.has(release.id))
          this.drop(release.id, `the release was ${ending.outcome} first`);
      },
    });
  }

  readonly on: EventHandlers = {
    'case.opened': ({ case: id, rules }) => {
      const release = this.cell.open.get(id);
      const file = this.get(id) ?? (release && releaseFile(release));
      if (file && statusOf(file) === 'queued') this.save({ ...file, rules });
    },

    'case.staged': ({ case: id, record }, { timeMs }) => {
      const file = this.get(id);
      // A person may have decided while the stage ran.
      if (!file || file.dropped !== undefined) return;
      const stage = stageFor(file, record);
      if (typeof stage === 'string') this.listener.misrecorded?.(id, stage);
      else this.addStage(file, { ...stage, at: isoTime(timeMs) });
    },

    'case.dropped': ({ case: id, reason }) => {
      if (this.working.has(id)) this.drop(id, reason);
    },
  };

  get(id: string): CaseFile | undefined {
    return this.files.get(id);
  }

  private report({ request, origin }: Received<RequestOf<'assess'>>): void {
    const { kind, idempotency_key, attachments, ...circumstances } = request;
    const id = incidentId(this.cell.id, origin.agent, idempotency_key);
    if (this.get(id) || !authenticSigner(this.cell, origin, kind)) return;
    const file = newFile(id, origin, { kind: 'incident', ...circumstances });
    this.save({ ...file, attachment: attachments[0]?.hash });
  }

  private addStage(file: CaseFile, stage: CaseFile['stages'][number]): void {
    file.stages.push(stage);
    const state = stateOf(file);
    const step = state && nextStep(state);
    if (step && 'plan' in step) this.addPlan(file, { plan: step.plan, level: step.level });
    this.save(file);
  }

  private decide({ request, text, hash, origin }: Received<RequestOf<'modify' | 'dismiss'>>): void {
    const file = this.get(request.case);
    const officer = authenticSigner(this.cell, origin, request.kind);
    if (!file || !officer || decisionProblem(this.cell, file, officer, request, origin.recordedMs))
      return;
    const { agent, key, issued_at, expires_at, signature } = origin;
    const { reason } = request;
    if (request.kind === 'dismiss')
      file.dismissed = { by: agent, at: isoTime(origin.recordedMs), reason };
    else {
      if (origin.root !== merkleRoot([hash])) return;
      const { plan, replaces } = request;
      const edit = { agent, key, issued_at, expires_at, signature, text };
      if (!this.addPlan(file, { plan, replaces, edit }, { by: agent, reason, replaces })) return;
    }
    if (isUnfinished(statusOf(file))) file.dropped = `${agent} decided first`;
    this.save(file);
  }

  /** Returns false for a plan that has been asked for before. */
  private addPlan(file: CaseFile, params: PlanParams, about: Partial<CasePlan> = {}): boolean {
    const release = releaseId(this.cell.id, SWARM, planRequest(file.id, params).idempotency_key);
    if (file.plans.some((plan) => plan.release === release)) return false;
    file.plans.push({ ...about, release, outcome: 'due', plan: params.plan, params });
    return true;
  }

  private notePlan({ id, request }: Release, outcome: CasePlan['outcome']): void {
    const file = this.get(caseInResource(request.resource) ?? '');
    const plan = file?.plans.find(({ release }) => release === id);
    if (!file || !plan) return;
    // Or an officer could be shown one plan, and approve another.
    plan.outcome = isSameJson(plan.plan, request.params?.plan) ? outcome : 'void';
    // An approval that overtook an edit stands, and no second plan follows it.
    if (outcome === 'permitted') voidDuePlans(file);
    this.save(file);
  }

  private drop(id: string, reason: string): void {
    const file = this.get(id);
    if (!file) return;
    voidDuePlans(file);
    this.save({ ...file, dropped: reason });
  }

  private save(file: CaseFile): void {
    const { id, subject, agent, plans } = file;
    file.version++;
    this.files.set(id, file);
    if (isUnfinished(statusOf(file)) || plans.some(({ outcome }) => outcome === 'due'))
      this.working.set(id, { kind: subject.kind, agent });
    else this.working.delete(id);
    if (isUndecided(file)) this.undecided.set(id, true);
    else this.undecided.delete(id);
    this.listener.changed?.(file);
  }
}

function releaseFile({ id, origin, request: { action, resource } }: Release): CaseFile {
  return newFile(id, origin, { kind: 'release', agent: origin.agent, action, resource });
}

function newFile(id: string, { agent, recordedMs }: Origin, subject: Subject): CaseFile {
  const requested_at = isoTime(recordedMs);
  return { id, agent, requested_at, subject, version: 0, stages: [], plans: [] };
}

function planOutcome({ votes }: Release, { outcome }: Ending): CasePlan['outcome'] {
  return outcome === 'denied' && votes.some(({ vote }) => vote === 'deny') ? 'rejected' : outcome;
}

function voidDuePlans({ plans }: CaseFile): void {
  for (const plan of plans) if (plan.outcome === 'due') plan.outcome = 'void';
}
