import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sha256, type Trust } from '@aegis/evidence';
import { SettingsError } from '@aegis/ledger';
import { loadJson, saveJson } from '@aegis/ledger/files';
import {
  headerLine,
  LedgerVerifier,
  messageLine,
  type LedgerState,
  type Reading,
  type SealedCheckpoint,
  type StreamMessage,
} from '@aegis/verifier/export';
import { AppendFile } from './append-file.ts';
import { TreeFile } from './tree-file.ts';

/** What `copy.json` says of the files beside it. Replacing it commits them. */
interface Summary {
  messages: number;
  /** Of `ledger.jsonl`. */
  bytes: number;
  invalid_messages: number;
  /** The `cell.restored` events among the messages. */
  restores: number;
  last_hash?: string;
  last_message_at?: string;
  checkpoint?: SealedCheckpoint;
  /** The AEGIS key that signed that checkpoint. */
  checkpoint_key?: string | undefined;
  verifier?: LedgerState;
}

/** A verified copy of a ledger in a folder: an export's lines, their tree, and where to go on from. */
export class Copy {
  readonly linesPath: string;
  readonly tree: TreeFile;
  /** What is on disk for good. */
  committed: Summary;
  private readonly summaryPath: string;
  private readonly lines: AppendFile;
  private readonly verifier: LedgerVerifier;
  private readonly latest: Summary;
  private isSpoilt = false;

  constructor(
    dir: string,
    private readonly trust: Trust,
  ) {
    this.linesPath = join(dir, 'ledger.jsonl');
    this.summaryPath = join(dir, 'copy.json');
    this.committed = this.loadSummary();
    this.latest = { ...this.committed };
    this.verifier = new LedgerVerifier(trust, this.committed.verifier);
    this.lines = new AppendFile(this.linesPath, this.committed.bytes);
    this.tree = new TreeFile(join(dir, 'tree.bin'), this.committed.messages);
  }

  get size(): number {
    return this.latest.messages;
  }

  endsWith(message: StreamMessage): boolean {
    return hashOf(message) === this.latest.last_hash;
  }

  /** @throws LedgerFault, after which the copy stays as it was last committed. */
  append(message: StreamMessage): Reading & { isRestore: boolean } {
    const { latest } = this;
    this.isSpoilt = true;
    const reading = this.verifier.read(message);
    const header = this.size === 0 ? headerLine({ cell: this.trust.cell }) : '';
    this.lines.append(Buffer.from(header + messageLine(message, reading)));
    this.tree.add(reading.leaf);
    this.isSpoilt = false;

    const isRestore =
      message.writer === 'signer-aegis' &&
      reading.block?.events.some(({ type }) => type === 'cell.restored') === true;
    latest.messages++;
    latest.last_hash = hashOf(message);
    if (isRestore) latest.restores++;
    if (!reading.block) latest.invalid_messages++;
    if (reading.checkpoint) {
      latest.checkpoint = reading.checkpoint;
      latest.checkpoint_key = reading.key;
    }
    return { ...reading, isRestore };
  }

  commit(): void {
    if (this.size === this.committed.messages) return;
    this.lines.sync();
    if (this.isSpoilt) return;
    this.tree.file.sync();
    const summary = {
      ...this.latest,
      bytes: this.lines.length,
      last_message_at: new Date().toISOString(),
      verifier: this.verifier.snapshot(),
    };
    saveJson(this.summaryPath, summary);
    this.committed = summary;
  }

  close(): void {
    this.commit();
    this.lines.close();
    this.tree.file.close();
  }

  private loadSummary(): Summary {
    const saved = loadJson(this.summaryPath) as Summary | undefined;
    if (saved) return saved;
    if (existsSync(this.linesPath)) {
      throw new SettingsError(
        `${this.summaryPath} is missing; put it back, or start a witness in a new folder`,
      );
    }
    const empty = { messages: 0, bytes: 0, invalid_messages: 0, restores: 0 };
    saveJson(this.summaryPath, empty);
    return empty;
  }
}

function hashOf({ writer, bytes }: StreamMessage): string {
  return sha256(`${sha256(bytes)}${writer}`);
}
