import type { BlockCertificate, Trust } from '@aegis/evidence';
import { isUnder } from '@aegis/policy';
import { CONFIG_ROOT, lensOf, stateHash } from '@aegis/protocol';
import {
  stateDigest,
  type AuditReport,
  type CheckedExport,
  type CheckedLine,
  type Coverage,
  type ExportChecker,
  type ReportedStatement,
} from '@aegis/verifier/export';
import type { AuditOptions } from './audit.ts';
import { Books } from './books/books.ts';
import { BundleCheck } from './bundle-check.ts';
import { Continuity } from './continuity.ts';
import { AuditError } from './error.ts';
import { cite, isDecision } from './judges/judge-block.ts';
import { LaggingFold } from './lagging-fold.ts';
import type { Observations } from './observations.ts';
import { ProcedureRun } from './procedures/run.ts';
import { Replay } from './replay.ts';
import { scopeOf } from './scope.ts';
import type { ScratchStore } from './scratch-store.ts';

export type Findings = Pick<
  AuditReport,
  'coverage' | 'procedures' | 'statements' | 'checked' | 'not_checked'
>;

/** One audit, from the first message of its export to the last. */
export class AuditRun {
  private readonly books: Books;
  private readonly fold: LaggingFold;
  private readonly procedures: ProcedureRun;
  private readonly continuity: Continuity | undefined;
  private readonly bundle: BundleCheck | undefined;
  private firstAt: string | undefined;
  private lastAt = '';

  constructor(
    trust: Trust,
    private readonly checker: ExportChecker,
    private readonly store: ScratchStore,
    private readonly found: Observations,
    { previous, bundle, procedures = [], lookaheadBytes }: AuditOptions,
  ) {
    const { from, header, ledger } = checker;
    if (bundle && (from > 1 || header.withheld))
      throw new AuditError(
        'wrong_bundle',
        'a bundle is checked against an export from the first message, with its payloads',
      );
    if (previous && header.withheld)
      throw new AuditError('wrong_report', 'a withheld export has no state to compare');
    found.isIncomplete = header.withheld;
    const replay = new Replay(trust, store);
    const books = (this.books = new Books(replay));
    const continuity = (this.continuity = previous && new Continuity(trust, previous, from));
    this.bundle = bundle && new BundleCheck(trust, bundle);
    this.procedures = new ProcedureRun(procedures, replay, found);
    const court = { cell: replay.cell, books, found, onEnding: this.procedures.onEnding };
    this.fold = new LaggingFold(replay, court, from - 1, continuity?.size ?? 0, lookaheadBytes);
    this.fold.onFolded = (sequence) => continuity?.folded(sequence, store, found);
    continuity?.verified(ledger);
    this.fold.onFolded(from - 1);
  }

  async take(line: CheckedLine): Promise<void> {
    const { ledger } = this.checker;
    if (line.is !== 'message' && line.is !== 'withheld') return;
    const { block } = line.reading;
    if (block) this.noteTime(block.certificate);
    if (line.is === 'message') {
      this.continuity?.verified(ledger);
      this.bundle?.read(line.message, line.reading.block, ledger);
      await this.fold.add(line);
      return;
    }
    block?.events.forEach(({ type }, index) => {
      if (!isDecision(line.writer, type)) return;
      this.found.notRecomputed.add({
        kind: 'withheld',
        ...cite(line.sequence, block, index),
        message: `${type}: its inputs are withheld`,
      });
    });
  }

  drain(): Promise<void> {
    return this.fold.drain();
  }

  async finish(): Promise<Findings> {
    const checked = this.checker.end();
    await this.drain();
    this.continuity?.finish();
    this.noteRevoking();
    const coverage = this.coverageOf(checked);
    const scope = scopeOf(checked, coverage, this.found.notRecomputed.count);
    if (this.bundle) scope.checked.push(this.bundle.finish(this.found));
    const procedures = this.procedures.finish();
    return { coverage, procedures, statements: this.statements(), ...scope };
  }

  private noteTime({ agent_id, issued_at }: BlockCertificate): void {
    if (lensOf(agent_id)) return;
    this.firstAt ??= issued_at;
    if (issued_at > this.lastAt) this.lastAt = issued_at;
  }

  private noteRevoking(): void {
    const { revoking, claims } = this.books.leases;
    for (const release of revoking) {
      const message = `its lease must end (${claims.get(release)?.doom ?? ''}), and custody had not recorded that when the export ends`;
      this.found.notices.add({ kind: 'revoking', release, message });
    }
  }

  private coverageOf({ from, checkpoint, events, withheld, startDigest }: CheckedExport): Coverage {
    const { state } = this.books.replay.cell;
    const resources = [...state.entries()].filter(([name]) => !isUnder(name, CONFIG_ROOT));
    return {
      from,
      to: checkpoint.size,
      first_at: this.firstAt,
      last_at: this.firstAt && this.lastAt,
      events,
      checkpoint: checkpoint.note,
      withheld,
      start_rests_on: from === 1 ? 'first_block' : (this.continuity?.restsOn ?? 'exporter'),
      start_digest: startDigest,
      end_digest: withheld
        ? undefined
        : stateDigest(this.checker.ledger.snapshot(), this.store.hash()),
      revision: withheld ? undefined : state.versions.revision,
      state_hash: withheld ? undefined : stateHash(Object.fromEntries(resources)),
    };
  }

  private statements(): ReportedStatement[] {
    const { aboutReports, statements } = this.books;
    return [...aboutReports.keys()].flatMap((id) => {
      const filed = statements.get(id);
      if (!filed) return [];
      const { type, subject, against, by, at, text, decision } = filed;
      return [{ id, type, report: subject.id, against: against.id, by, at, text, decision }];
    });
  }
}
