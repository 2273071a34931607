import type { Keyring } from '@aegis/ledger';
import { changedName, isUnder } from '@aegis/policy';
import {
  Agenda,
  boundReasons,
  cancellerOf,
  changesState,
  CONFIG_ROOT,
  explainMissing,
  isoTime,
  obstacleTo,
  restricts,
  revisionConflict,
  tally,
  termsOf,
  type Cell,
  type Draft,
  type Payload,
  type Release,
  type Scope,
  type Tally,
} from '@aegis/protocol';

/** What the permits already drafted for this block will have changed once it is read back. */
interface Drafted {
  revision: number;
  changedAt: Map<string, number>;
  /** The configuration or the controls will change, so the rest must be judged afterwards. */
  closed: boolean;
  /** The scopes of approved rollbacks. Nothing is permitted there, so that both keys can sign one plan. */
  rollingBack: Scope[];
}

/** Gives each release its one outcome. */
export class Endings {
  private readonly agenda: Agenda;
  private readonly rollbacks = new Map<Release, Scope>();

  constructor(
    private readonly cell: Cell,
    private readonly keys: Keyring,
  ) {
    this.agenda = new Agenda(cell);
    const opened = (release: Release): void => {
      const { operation } = release.request;
      if (operation?.type === 'rollback') this.rollbacks.set(release, operation.scope);
    };
    for (const release of cell.open.values()) opened(release);
    cell.observe({ opened, ended: (release) => this.rollbacks.delete(release) });
  }

  get wakeAtMs(): number {
    return this.agenda.wakeAtMs;
  }

  *decide(nowMs: number): Iterable<Draft> {
    const { revision } = this.cell.state.versions;
    const drafted: Drafted = { revision, changedAt: new Map(), closed: false, rollingBack: [] };
    // A rollback's changes are worked out from the state as read, so it goes before any other change.
    for (const [release, scope] of this.rollbacks) {
      const draft = this.consider(release, drafted, nowMs);
      if (draft) yield draft;
      else if (tally(this.cell, release).result === 'approved') drafted.rollingBack.push(scope);
      if (drafted.closed) return;
    }
    const look = (release: Release): Draft | undefined =>
      this.rollbacks.has(release) ? undefined : this.consider(release, drafted, nowMs);
    for (const draft of this.agenda.review(nowMs, look)) {
      yield draft;
      if (drafted.closed) return;
    }
  }

  private consider(release: Release, drafted: Drafted, nowMs: number): Draft | undefined {
    const count = tally(this.cell, release);
    const refusal = this.refusal(release, count, nowMs);
    if (refusal) return refusal;
    const isAttested =
      count.result === 'approved' &&
      release.attestation?.config === this.cell.state.versions.config;
    const mustWait =
      isAttested && drafted.rollingBack.some((scope) => restricts(this.cell, scope, release));
    const draft =
      isAttested && !mustWait ? this.permit(release, drafted, nowMs + count.permitMs) : undefined;
    if (!draft) this.agenda.defer(release, mustWait ? nowMs : count.deadlineMs);
    return draft;
  }

  private refusal(release: Release, count: Tally, nowMs: number): Draft | undefined {
    const canceller = cancellerOf(this.cell, release);
    if (canceller) {
      return refuse(release, 'cancelled', [`cancelled by ${canceller.name}`]);
    }
    if (release.declined) return refuse(release, 'denied', release.declined);
    const obstacle = obstacleTo(this.cell, release);
    const waitsOutFreeze =
      count.result !== 'approved' &&
      !count.observed &&
      (obstacle?.frozenAt ?? 0) > release.position[0];
    if (obstacle && !waitsOutFreeze) return refuse(release, 'denied', [obstacle.reason]);

    const overdue = nowMs >= count.deadlineMs;
    if (count.observed && !overdue) {
      const { config } = this.cell.state.versions;
      const isAgreed = release.observation?.config === config;
      return isAgreed ? refuse(release, 'denied', count.denials, config) : undefined;
    }
    if (overdue && count.observed)
      return refuse(release, 'expired', [
        `it expired at ${isoTime(count.deadlineMs)}`,
        ...count.denials,
      ]);
    if (overdue ? count.denials.length > 0 : count.result === 'denied' && release.tallied) {
      return refuse(release, 'denied', count.denials);
    }
    if (!overdue) return undefined;
    return refuse(release, 'expired', [
      `it expired at ${isoTime(count.deadlineMs)}`,
      ...explainMissing(this.cell, release, count),
    ]);
  }

  /** Undefined while the Cortex key has signed other changes than this signer's index gives. */
  private permit(release: Release, drafted: Drafted, expires_ms: number): Draft | undefined {
    const { ref, request, attestation } = release;
    const terms =
      revisionConflict(this.cell, release, drafted) ??
      termsOf(this.cell, release, this.keys.current);
    if (typeof terms === 'string') return refuse(release, 'denied', [terms]);
    const { changes_root, handover } = terms;
    if (changes_root !== attestation?.changesRoot) return undefined;

    const revision = changesState(request) ? ++drafted.revision : undefined;
    for (const change of request.changes ?? [])
      drafted.changedAt.set(changedName(change), drafted.revision);
    drafted.closed =
      request.operation !== undefined ||
      (revision !== undefined && isUnder(request.resource, CONFIG_ROOT));
    const { config } = this.cell.state.versions;
    return {
      type: 'release.permitted',
      payload: { changes_root, config, expires_ms, handover, releases: [ref], revision },
    };
  }
}

function refuse(
  { ref }: Release,
  outcome: Payload<'release.refused'>['outcome'],
  reasons: string[],
  observed?: number,
): Draft {
  return {
    type: 'release.refused',
    payload: { observed, outcome, reasons: boundReasons(reasons), releases: [ref] },
  };
}
