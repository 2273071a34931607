import type { Decider } from '@aegis/ledger';
import { Agenda, isAuthentic, tally, type Cell, type Draft, type Release } from '@aegis/protocol';

/** Attests the judgement: that the agent really asked, and that the rule and the votes really allow it. */
export class CortexSigner implements Decider {
  private readonly agenda: Agenda;

  constructor(private readonly cell: Cell) {
    this.agenda = new Agenda(cell);
  }

  decide(nowMs: number): Iterable<Draft> {
    return this.agenda.review(nowMs, (release) => this.consider(release, nowMs));
  }

  private consider(release: Release, nowMs: number): Draft | undefined {
    const { config } = this.cell.state.versions;
    if (release.declined || release.attestation?.config === config) return undefined;
    const releases = [release.ref];
    if (!isAuthentic(release.origin)) {
      const reasons = [
        `the Cortex-key signer found no valid signature of ${release.origin.agent} on this request`,
      ];
      return { type: 'release.declined', payload: { reasons, releases } };
    }
    if (release.tallied !== 'approved') return undefined;

    const { result, deadlineMs, permitMs } = tally(this.cell, release);
    if (result !== 'approved' || nowMs >= deadlineMs) return undefined;
    // The latest that a permit could run if it were signed at the deadline; the AEGIS key names the real end.
    return {
      type: 'release.attested',
      payload: { config, expires_ms: deadlineMs + permitMs, releases },
    };
  }
}
