import { EvidenceError, trustFingerprint, type CheckedBundle, type Trust } from '@aegis/evidence';
import { LedgerDamage, type LedgerMessage } from '@aegis/protocol';
import {
  LedgerFault,
  type AuditReport,
  type Held,
  type JsonLines,
  type Observation,
} from '@aegis/verifier/export';
import { AuditRun, type Findings } from './audit-run.ts';
import { Observations } from './observations.ts';
import { openExport } from './open-export.ts';
import type { Procedure } from './procedures/procedure.ts';
import { ScratchStore } from './scratch-store.ts';
import type { ReadLedger } from './verified.ts';
import { exportLines, type ExportOptions } from './write-export.ts';

export interface AuditOptions {
  held?: Held | undefined;
  /** The report on the range before, with its signature checked. */
  previous?: AuditReport | undefined;
  /** An agent's bundle that has verified, to check for completeness. */
  bundle?: CheckedBundle | undefined;
  procedures?: readonly Procedure[] | undefined;
  /** How far behind its own block a decider may have read, and still be judged. */
  lookaheadBytes?: number | undefined;
}

/**
 * Verifies an export, replays it, and recomputes each decision. Evidence that fails is a violation in the report.
 * @throws AuditError
 */
export async function audit(
  trust: Trust,
  lines: JsonLines,
  options: AuditOptions = {},
): Promise<AuditReport> {
  const found = new Observations();
  const store = new ScratchStore();
  let run: AuditRun | undefined;
  try {
    const { checker, entries } = await openExport(lines, trust, store, options.held);
    run = new AuditRun(trust, checker, store, found, options);
    for await (const line of entries) await run.take(line);
    return reportOn(trust, found, await run.finish());
  } catch (error) {
    found.violations.add(asViolation(error));
    // What had verified so far is signed, and may show what went wrong.
    if (error instanceof EvidenceError) await run?.drain().catch(asViolation);
    const not_checked = [
      'Anything from the fault on. The export did not verify, so no part of it is vouched for.',
    ];
    return reportOn(trust, found, {
      coverage: undefined,
      procedures: [],
      statements: [],
      checked: [],
      not_checked,
    });
  } finally {
    await store.close();
  }
}

/** As `audit`, for a ledger's own messages as far as a checkpoint covers them. */
export function auditLedger(
  trust: Trust,
  ledger: ReadLedger | readonly LedgerMessage[],
  options: AuditOptions & Pick<ExportOptions, 'onProgress'> = {},
): Promise<AuditReport> {
  const lines = async function* (): AsyncGenerator {
    for await (const line of exportLines(
      trust,
      typeof ledger === 'function' ? ledger : () => ledger,
      { onProgress: options.onProgress },
    ))
      yield JSON.parse(line);
  };
  return audit(trust, lines(), options);
}

function asViolation(error: unknown): Observation<'evidence'> {
  if (error instanceof LedgerDamage) return { kind: 'evidence', message: error.message };
  if (!(error instanceof EvidenceError)) throw error;
  const { sequence, writer } =
    error instanceof LedgerFault ? error.place : { sequence: undefined, writer: undefined };
  const message = `it fails the ${error.check} check: ${error.message}`;
  return { kind: 'evidence', sequence, writer, seq_number: error.seqNumber, message };
}

function reportOn(trust: Trust, found: Observations, findings: Findings): AuditReport {
  const { violations, notRecomputed, notices, recomputed } = found;
  return {
    result: violations.count > 0 ? 'violations' : found.isIncomplete ? 'incomplete' : 'clean',
    audited_at: new Date().toISOString(),
    cell: trust.cell,
    trust_fingerprint: trustFingerprint(trust),
    recomputed,
    violations: violations.sorted(),
    not_recomputed: notRecomputed.sorted(),
    notices: notices.sorted(),
    ...findings,
  };
}
