import type { Decider, Runtime } from '@aegis/ledger';
import { SWARM } from '@aegis/policy';
import {
  Agenda,
  awaitsSwarm,
  Cases,
  ruleOn,
  tally,
  voteDraft,
  voteOn,
  type Cell,
  type Draft,
  type EventHandlers,
  type Release,
} from '@aegis/protocol';
import { SwarmError, type Settings } from '@aegis/swarm';
import { Casework } from './casework.ts';
import type { Door } from './door.ts';
import { releaseSubject } from './release-subject.ts';

/** Opens a case on each release that policy sends here, and votes as its recorded stages conclude. */
export class SwarmLens implements Decider {
  readonly on: EventHandlers;
  private readonly cell: Cell;
  private readonly agenda: Agenda;
  private readonly cases: Cases;
  private readonly casework: Casework;

  constructor(
    runtime: Runtime,
    private readonly settings: Settings,
    door: Door,
  ) {
    const { cell, parts } = runtime;
    this.cell = cell;
    this.agenda = new Agenda(cell);
    this.cases = new Cases(cell, parts.store, {
      changed: (file) => {
        this.casework.changed(file);
        const release = cell.open.get(file.id);
        if (release) this.agenda.defer(release, 0);
      },
      misrecorded: (id, problem) => this.casework.drop(id, `a stage was not accepted: ${problem}`),
    });
    this.casework = new Casework(runtime, this.cases, settings, door);
    this.on = this.cases.on;
    parts.metrics.gauge(
      'aegis_open_cases',
      'Cases that the swarm has yet to finish.',
      () => this.cases.working.size,
    );
  }

  get wakeAtMs(): number {
    return this.agenda.wakeAtMs;
  }

  *decide(nowMs: number): Iterable<Draft> {
    // Nothing that a quarantined lens writes is read, so it would write the same without end.
    if (this.cell.roster.isQuarantined(SWARM)) return;
    yield* this.casework.decide();
    let room: number | undefined;
    const takeRoom = (): boolean => (room = (room ?? this.roomForReleases()) - 1) >= 0;
    yield* this.agenda.review(nowMs, (release) => this.consider(release, takeRoom));
  }

  stop(): void {
    this.casework.stop();
  }

  private consider(release: Release, takeRoom: () => boolean): Draft | undefined {
    const { cell } = this;
    const mayList = ruleOn(cell, release).tiers.some(({ swarm, escalate }) => swarm || escalate);
    if (!mayList || !awaitsSwarm(cell, release, tally(cell, release))) return undefined;
    // After a new policy has voided the vote, the same case gives it again.
    const file = this.cases.get(release.id);
    if (file) {
      const opinion = voteOn(file);
      return opinion && voteDraft(cell, release, opinion);
    }
    const excuse = this.sizeProblem(release) ?? (takeRoom() ? undefined : 'its queue is full');
    return excuse === undefined
      ? { type: 'case.opened', payload: { case: release.id, rules: this.settings.rules } }
      : voteDraft(cell, release, { vote: 'abstain', reasons: [excuse] });
  }

  private sizeProblem(release: Release): string | undefined {
    try {
      releaseSubject(this.cell, release);
      return undefined;
    } catch (error) {
      if (error instanceof SwarmError) return error.message;
      throw error;
    }
  }

  private roomForReleases(): number {
    const { concurrentCases, queuedReleases } = this.settings;
    const open = [...this.cases.working.values()].filter(({ kind }) => kind === 'release');
    return concurrentCases + queuedReleases - open.length;
  }
}
