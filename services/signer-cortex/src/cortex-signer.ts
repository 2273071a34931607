import { RecoveryDesk, type Decider, type Runtime } from '@aegis/ledger';
import {
  Agenda,
  boundReasons,
  isAuthentic,
  obstacleTo,
  tally,
  termsOf,
  type Cell,
  type Draft,
  type Release,
} from '@aegis/protocol';

/** Attests the judgement: that the agent really asked, and that the rule and the votes really allow it. */
export class CortexSigner implements Decider {
  private readonly cell: Cell;
  private readonly agenda: Agenda;
  private readonly recovery: RecoveryDesk;

  constructor(private readonly runtime: Runtime) {
    this.cell = runtime.cell;
    this.agenda = new Agenda(this.cell);
    this.recovery = new RecoveryDesk(runtime);
  }

  *decide(nowMs: number): Iterable<Draft> {
    const recovery = this.recovery.decide('recovery.attested', nowMs);
    if (recovery) yield recovery;
    yield* this.agenda.review(nowMs, (release) => this.consider(release, nowMs));
  }

  private consider(release: Release, nowMs: number): Draft | undefined {
    const { config } = this.cell.state.versions;
    const { attestation, request, origin } = release;
    const isRollback = request.operation?.type === 'rollback';
    if (release.declined || (attestation?.config === config && !isRollback)) return undefined;
    if (!isAuthentic(origin)) {
      return decline(
        release,
        `the Cortex-key signer found no valid signature of ${origin.agent} on this request`,
      );
    }
    if (release.tallied === 'denied') return this.observe(release, config, nowMs);
    if (release.tallied !== 'approved') return undefined;

    const { result, deadlineMs, permitMs } = tally(this.cell, release);
    if (result !== 'approved' || nowMs >= deadlineMs) return undefined;
    const obstacle = obstacleTo(this.cell, release);
    if (obstacle) return decline(release, obstacle.reason);
    const terms = termsOf(this.cell, release, this.runtime.keys.current);
    if (typeof terms === 'string') return decline(release, terms);
    const { changes_root, handover } = terms;
    // A rollback's changes depend on the state, so it is looked at again for as long as it is open.
    if (isRollback) this.agenda.defer(release, nowMs);
    if (attestation?.config === config && attestation.changesRoot === changes_root)
      return undefined;
    // The latest that a permit could run if it were signed at the deadline; the AEGIS key names the real end.
    const expires_ms = deadlineMs + permitMs;
    return {
      type: 'release.attested',
      payload: { changes_root, config, expires_ms, handover, releases: [release.ref] },
    };
  }

  /** A gateway acts on an observed denial, so that takes both keys, as a permit does. */
  private observe(release: Release, config: number, nowMs: number): Draft | undefined {
    if (release.observation?.config === config) return undefined;
    const { observed, denials, deadlineMs } = tally(this.cell, release);
    if (!observed || nowMs >= deadlineMs) return undefined;
    const obstacle = obstacleTo(this.cell, release);
    if (obstacle) return decline(release, obstacle.reason);
    return {
      type: 'release.declined',
      payload: { observed: config, reasons: boundReasons(denials), releases: [release.ref] },
    };
  }

  get wakeAtMs(): number {
    return this.agenda.wakeAtMs;
  }
}

function decline({ ref }: Release, reason: string): Draft {
  return {
    type: 'release.declined',
    payload: { reasons: boundReasons([reason]), releases: [ref] },
  };
}
