import type { Trust } from '@aegis/evidence';
import {
  stateDigest,
  type AuditReport,
  type Coverage,
  type LedgerState,
  type LedgerVerifier,
} from '@aegis/verifier/export';
import { AuditError } from './error.ts';
import type { Observations } from './observations.ts';
import type { ScratchStore } from './scratch-store.ts';

/** Compares the state with the one at which an earlier audit ended. Ranges may overlap, so that may be some way in. */
export class Continuity {
  readonly size: number;
  restsOn: Coverage['start_rests_on'] = 'exporter';
  private readonly earlier: Coverage;
  private ledgerThere: LedgerState | undefined;
  private isCompared = false;

  constructor(trust: Trust, { cell, coverage }: AuditReport, from: number) {
    if (cell !== trust.cell)
      throw new AuditError('wrong_report', 'the earlier report is of another cell');
    if (coverage?.end_digest === undefined)
      throw new AuditError(
        'wrong_report',
        'the earlier audit reached no state: its export was withheld or did not verify',
      );
    if (coverage.to < from - 1)
      throw new AuditError(
        'wrong_report',
        `the earlier audit ends at message ${coverage.to} and this range starts at ${from}; export from ${coverage.to + 1}`,
      );
    this.earlier = coverage;
    this.size = coverage.to;
  }

  /** Call whenever the verifier has moved. It runs ahead of the fold. */
  verified(ledger: LedgerVerifier): void {
    if (ledger.size === this.size) this.ledgerThere = ledger.snapshot();
  }

  folded(sequence: number, store: ScratchStore, { violations }: Observations): void {
    if (sequence !== this.size || !this.ledgerThere) return;
    this.isCompared = true;
    if (stateDigest(this.ledgerThere, store.hash()) !== this.earlier.end_digest) {
      const message =
        'the state here is not the one that the earlier audit reached, so the starting state is false or the ledger has forked';
      violations.add({ kind: 'range', sequence, message });
    } else if (this.earlier.start_rests_on !== 'exporter') this.restsOn = 'earlier_audit';
  }

  finish(): void {
    if (!this.isCompared)
      throw new AuditError(
        'wrong_report',
        `the earlier audit ends at message ${this.size}, after this export`,
      );
  }
}
