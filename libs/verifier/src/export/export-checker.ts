import {
  EvidenceError,
  expectShape,
  peekCheckpoint,
  type Cosignature,
  type Trust,
} from '@aegis/evidence';
import { at, LedgerFault, type Place } from './fault.ts';
import { openHeld, requireCosignatures, type Held } from './held.ts';
import { LedgerVerifier } from './ledger-verifier.ts';
import type { Reading, SealedCheckpoint } from './reading.ts';
import { parseHeader, parseLine, type ExportHeader, type ExportLine } from './lines.ts';
import { hashRow, stateDigest } from './start.ts';
import type { SparseBlock } from './withheld.ts';

export interface CheckedExport {
  /** The first message's sequence. The last one's is the checkpoint's size. */
  from: number;
  checkpoint: SealedCheckpoint;
  withheld: boolean;
  /** Of a range. Nothing signs it. */
  startDigest: string | undefined;
  events: number;
  withheldPayloads: number;
  invalidMessages: number;
  checkpoints: number;
  handovers: number;
  /** The trust file knows of signers' keys that replaced those at the export's end. */
  retired: boolean;
  heldSize: number | undefined;
  cosignatures: Cosignature[];
}

export type CheckedLine =
  | Exclude<ExportLine, { is: 'message' | 'withheld' }>
  | (Extract<ExportLine, { is: 'message' }> & { reading: Reading })
  | (Extract<ExportLine, { is: 'withheld' }> & { reading: Reading<SparseBlock> });

/** Checks an export a line at a time. Nothing in it holds until `end` has returned. */
export class ExportChecker {
  readonly header: ExportHeader;
  readonly ledger: LedgerVerifier;
  readonly from: number;
  private readonly counts = { events: 0, withheldPayloads: 0, invalidMessages: 0, checkpoints: 0 };
  private readonly heldSize: number | undefined;
  private heldRoot: string | undefined;
  private rowsHash = '';
  private startDigest: string | undefined;
  private checkpoint: SealedCheckpoint | undefined;

  constructor(
    firstLine: unknown,
    private readonly trust: Trust,
    private readonly held: Held = {},
  ) {
    this.header = parseHeader(firstLine);
    if (this.header.cell !== trust.cell)
      throw new EvidenceError('certificate', `the export is not of cell ${trust.cell}`);
    this.ledger = new LedgerVerifier(trust, this.header.start ?? undefined);
    this.from = this.ledger.size + 1;
    if (held.checkpoint === undefined) return;
    this.heldSize = peekCheckpoint(held.checkpoint).size;
    this.heldRoot = this.ledger.tree.rootAt(this.heldSize);
    if (this.heldSize < this.from && this.heldRoot === undefined) {
      throw new EvidenceError(
        'certificate',
        `the held checkpoint ends at message ${this.heldSize}, before this range starts, so the two cannot be compared`,
      );
    }
  }

  /** @throws EvidenceError */
  take(value: unknown): CheckedLine {
    return at({ sequence: this.ledger.size + 1 }, () => {
      const line = parseLine(value);
      const isOfStart = line.is === 'row' || line.is === 'digest';
      const inStart = this.header.start !== null && this.startDigest === undefined;
      expectShape(
        isOfStart === inStart,
        'a starting state',
        "whole, and right after a range's header",
      );
      return this.check(line);
    });
  }

  /** @throws EvidenceError */
  end(): CheckedExport {
    const { checkpoint, from, startDigest, heldSize, trust } = this;
    const { size, lineage } = this.ledger;
    if (checkpoint?.size !== size || size < from)
      throw new LedgerFault(
        'certificate',
        { sequence: size + 1 },
        'the export ends before it with no checkpoint: its tail is missing',
      );
    this.compareWithHeld();
    return {
      from,
      checkpoint,
      withheld: this.header.withheld,
      startDigest,
      ...this.counts,
      handovers: lineage.length,
      retired: lineage.length < trust.lineage.length,
      heldSize,
      cosignatures: requireCosignatures(this.held, checkpoint.note),
    };
  }

  private check(line: ExportLine): CheckedLine {
    const { ledger, header } = this;
    if (line.is === 'checkpoint') {
      expectShape(this.checkpoint?.size !== ledger.size, 'a checkpoint', 'given once');
      this.checkpoint = ledger.openHead(line.note);
      return line;
    }
    if (line.is === 'digest') {
      this.startDigest = line.digest;
      if (header.start && line.digest === stateDigest(header.start, this.rowsHash)) return line;
      throw new EvidenceError('chain', 'the starting state does not match its digest');
    }
    const isWhole = line.is === 'row' || line.is === 'message';
    expectShape(
      isWhole !== header.withheld,
      'every message',
      'withheld or whole, as the header says',
    );
    if (line.is === 'row') {
      this.rowsHash = hashRow(this.rowsHash, line.row);
      return line;
    }
    const place = ledger.placeOf(line.is === 'message' ? line.message.writer : line.writer);
    if (line.is === 'message')
      return { ...line, reading: this.count(place, ledger.read(line.message), line.invalid) };
    const { sequence, writer } = line;
    if (line.is === 'withheld')
      return {
        ...line,
        reading: this.count(place, ledger.readWithheld(sequence, writer, line.block), false),
      };
    this.count(place, ledger.readHash(sequence, writer, line.hash), true);
    return line;
  }

  private count<Read extends Reading<SparseBlock>>(
    place: Place,
    reading: Read,
    invalid: boolean,
  ): Read {
    const { block, problem, checkpoint } = reading;
    if (problem && !invalid) throw new LedgerFault(problem.check, place, problem.message);
    if (block && invalid)
      throw new LedgerFault('structure', place, 'it is a valid block, and is marked as invalid');
    const { counts, ledger } = this;
    if (invalid) counts.invalidMessages++;
    if (checkpoint) counts.checkpoints++;
    for (const event of block?.events ?? []) {
      counts.events++;
      if (!('payload' in event)) counts.withheldPayloads++;
    }
    if (ledger.size === this.heldSize) this.heldRoot = ledger.tree.rootAt(ledger.size);
    return reading;
  }

  private compareWithHeld(): void {
    const { held, heldSize = 0, ledger } = this;
    if (held.checkpoint === undefined) return;
    if (heldSize > ledger.size) {
      const problem = `it is missing: the held checkpoint covers ${heldSize} messages, so this export is older or was cut`;
      throw new LedgerFault('certificate', { sequence: ledger.size + 1 }, problem);
    }
    if (openHeld(held.checkpoint, this.trust, ledger.lineage).root !== this.heldRoot) {
      const problem =
        'up to here the export is not the ledger of the held checkpoint: the ledger has forked';
      throw new LedgerFault('certificate', { sequence: heldSize }, problem);
    }
  }
}
