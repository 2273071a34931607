import { changedName, isUnder } from '@aegis/policy';
import {
  Agenda,
  boundReasons,
  cancellerOf,
  changesState,
  CONFIG_ROOT,
  explainMissing,
  tally,
  type Cell,
  type Draft,
  type Payload,
  type Release,
} from '@aegis/protocol';

/** What the permits already drafted for this block will have changed once it is read back. */
interface Drafted {
  revision: number;
  changedAt: Map<string, number>;
  reconfigured: boolean;
}

/** Gives each release its one outcome. */
export class Endings {
  private readonly agenda: Agenda;

  constructor(private readonly cell: Cell) {
    this.agenda = new Agenda(cell);
  }

  get wakeAtMs(): number {
    return this.agenda.wakeAtMs;
  }

  *decide(nowMs: number): Iterable<Draft> {
    const drafted = {
      revision: this.cell.state.versions.revision,
      changedAt: new Map<string, number>(),
      reconfigured: false,
    };
    for (const draft of this.agenda.review(nowMs, (release) =>
      this.consider(release, drafted, nowMs),
    )) {
      yield draft;
      // The rest must be judged under the new configuration.
      if (drafted.reconfigured) return;
    }
  }

  private consider(release: Release, drafted: Drafted, nowMs: number): Draft | undefined {
    const canceller = cancellerOf(this.cell, release);
    if (canceller) {
      return refuse(release, 'cancelled', [`cancelled by ${canceller.name}`]);
    }
    if (release.declined) return refuse(release, 'denied', release.declined);

    const count = tally(this.cell, release);
    const overdue = nowMs >= count.deadlineMs;
    if (overdue ? count.denials.length > 0 : count.result === 'denied' && release.tallied) {
      return refuse(release, 'denied', count.denials);
    }
    if (overdue) {
      const missing = explainMissing(this.cell, release, count);
      return refuse(release, 'expired', [
        `it expired at ${new Date(count.deadlineMs).toISOString()}`,
        ...missing,
      ]);
    }
    if (
      count.result === 'approved' &&
      release.attestation?.config === this.cell.state.versions.config
    ) {
      const conflict = this.revisionConflict(release, drafted);
      return conflict
        ? refuse(release, 'denied', [conflict])
        : this.permit(release, drafted, nowMs + count.permitMs);
    }
    this.agenda.defer(release, count.deadlineMs);
    return undefined;
  }

  private permit({ ref, request }: Release, drafted: Drafted, expires_ms: number): Draft {
    const revision = changesState(request) ? ++drafted.revision : undefined;
    for (const change of request.changes ?? [])
      drafted.changedAt.set(changedName(change), drafted.revision);
    drafted.reconfigured = revision !== undefined && isUnder(request.resource, CONFIG_ROOT);
    const { config } = this.cell.state.versions;
    return {
      type: 'release.permitted',
      payload: { config, expires_ms, releases: [ref], revision },
    };
  }

  private revisionConflict({ request }: Release, drafted: Drafted): string | undefined {
    const expected = request.if_revision;
    if (expected === undefined) return undefined;
    if (expected > drafted.revision)
      return `revision ${expected} does not exist; the state is at revision ${drafted.revision}`;
    for (const name of [request.resource, ...(request.changes ?? []).map(changedName)]) {
      const changedAt =
        drafted.changedAt.get(name) ??
        this.cell.past.revisions.versionAt(name, Infinity)?.revision ??
        0;
      if (changedAt > expected)
        return `${name} was changed in revision ${changedAt}, after revision ${expected}`;
    }
    return undefined;
  }
}

function refuse(
  { ref }: Release,
  outcome: Payload<'release.refused'>['outcome'],
  reasons: string[],
): Draft {
  return {
    type: 'release.refused',
    payload: { outcome, reasons: boundReasons(reasons), releases: [ref] },
  };
}
