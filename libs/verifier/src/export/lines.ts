import {
  encodeUtf8,
  expectCount,
  expectFields,
  expectHex32,
  expectShape,
  expectText,
  fromBase64,
  isObject,
  sha256,
  toBase64,
} from '@aegis/evidence';
import type { LedgerState, Reading, StreamMessage } from './reading.ts';
import { expectLedgerState } from './start.ts';
import { withholdBlock } from './withheld.ts';

export const EXPORT_FORMAT = 'aegis-export/1';

export interface ExportHeader {
  cell: string;
  withheld: boolean;
  /** Null for a whole ledger. */
  start: LedgerState | null;
}

/** One row of the fold's state where a range starts. `row` is JSON text, which only an audit reads. */
export interface StateRow {
  kind: 'archive' | 'table';
  name: string;
  key: string;
  row: string;
}

/** Any line after the header. */
export type ExportLine =
  | { is: 'row'; row: StateRow }
  | { is: 'digest'; digest: string }
  | { is: 'message'; message: StreamMessage; invalid: boolean }
  | { is: 'withheld'; sequence: number; writer: string; block: unknown }
  | { is: 'hash'; sequence: number; writer: string; hash: string }
  | { is: 'checkpoint'; note: string };

const decoder = /* @__PURE__ */ new TextDecoder('utf-8', { ignoreBOM: true });

export function headerLine({
  cell,
  withheld = false,
  start = null,
}: Partial<ExportHeader> & { cell: string }): string {
  return line({ format: EXPORT_FORMAT, cell, withheld, start });
}

export function rowLine({ kind, name, key, row }: StateRow): string {
  return line({ [kind]: name, key, row });
}

export function digestLine(digest: string): string {
  return line({ start_digest: digest });
}

/** @param reading What `LedgerVerifier.read` made of the message. */
export function messageLine(
  { sequence, writer, bytes }: StreamMessage,
  { block }: Pick<Reading, 'block'>,
): string {
  return line(
    block
      ? { sequence, writer, block: decoder.decode(bytes) }
      : { sequence, writer, invalid: toBase64(bytes) },
  );
}

export function withheldLine(
  { sequence, writer, bytes }: StreamMessage,
  { block, needed }: Reading,
): string {
  return line(
    block
      ? { sequence, writer, withheld: withholdBlock(block, needed) }
      : { sequence, writer, invalid_hash: sha256(bytes) },
  );
}

/** The note must cover exactly the messages before this line. */
export function checkpointLine(note: string): string {
  return line({ checkpoint: note });
}

export function parseHeader(value: unknown): ExportHeader {
  expectFields(value, "an export's first line", ['format', 'cell', 'withheld', 'start']);
  const { format, cell, withheld, start } = value;
  expectShape(format === EXPORT_FORMAT, 'format', EXPORT_FORMAT);
  expectText(cell, 'cell');
  expectShape(typeof withheld === 'boolean', 'withheld', 'true or false');
  if (start !== null) expectLedgerState(start);
  return { cell, withheld, start };
}

export function parseLine(value: unknown): ExportLine {
  expectShape(isObject(value), 'a line', 'an object');
  if ('sequence' in value) return parseMessage(value);
  if ('checkpoint' in value) return { is: 'checkpoint', note: onlyText(value, 'checkpoint') };
  if ('start_digest' in value) return { is: 'digest', digest: onlyText(value, 'start_digest') };
  const kind = 'archive' in value ? 'archive' : 'table';
  expectFields(value, 'a line that is no message or checkpoint', [kind, 'key', 'row']);
  const { [kind]: name, key, row } = value;
  expectText(name, kind);
  expectText(key, 'key');
  expectText(row, 'row');
  return { is: 'row', row: { kind, name, key, row } };
}

function parseMessage(value: Record<string, unknown>): ExportLine {
  const form = ['withheld', 'invalid', 'invalid_hash'].find((name) => name in value) ?? 'block';
  expectFields(value, 'a message', ['sequence', 'writer', form]);
  const { sequence, writer, [form]: content } = value;
  expectCount(sequence, 'sequence');
  expectText(writer, 'writer');
  if (form === 'withheld') return { is: 'withheld', sequence, writer, block: content };
  if (form === 'invalid_hash') {
    expectHex32(content, form);
    return { is: 'hash', sequence, writer, hash: content };
  }
  expectText(content, form);
  const invalid = form === 'invalid';
  const bytes = invalid ? fromBase64(content) : encodeUtf8(content);
  return { is: 'message', message: { sequence, writer, bytes }, invalid };
}

function onlyText(value: unknown, name: string): string {
  expectFields(value, `the line of ${name}`, [name]);
  const text = value[name];
  expectText(text, name);
  return text;
}

function line(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
