import { randomUUID } from 'node:crypto';
import { Slot, type Store, type Table } from '@aegis/protocol';
import type { TableName } from './schema.ts';

type Counts = Partial<Record<TableName, number>>;

/** One message's rows for one table. */
interface Chunk {
  table: TableName;
  /** The ordinal of the row before its first. */
  after: number;
  lines: string[];
}

/**
 * Rows on their way to ClickHouse. They are part of the reader's snapshot, so after a crash each row
 * is here, or stored, or is made again from the ledger under the same ordinal.
 */
export class Backlog {
  /** The length of all its rows' text. */
  length = 0;
  private readonly chunks: Table<Chunk>;
  private readonly slot: Slot<{ build: string; made: Counts; stored: Counts }>;

  constructor(store: Store) {
    this.chunks = store.table('backlog');
    this.slot = new Slot(store, 'backlog-counts', { build: '', made: {}, stored: {} });
    for (const { lines } of this.chunks.values()) this.length += lengthOf(lines);
  }

  /** Tells this reading of the ledger from any other, such as the one before a restore. */
  get build(): string {
    this.slot.value.build ||= randomUUID();
    this.slot.save();
    return this.slot.value.build;
  }

  made(table: TableName): number {
    return this.slot.value.made[table] ?? 0;
  }

  stored(table: TableName): number {
    return this.slot.value.stored[table] ?? 0;
  }

  add(table: TableName, sequence: number, at: string, rows: readonly unknown[][]): void {
    const after = this.made(table);
    const lines = rows.map((row, index) => rowLine(after + index + 1, sequence, at, row));
    this.chunks.set(`${table} ${after}`, { table, after, lines });
    this.length += lengthOf(lines);
    this.slot.value.made[table] = after + rows.length;
    this.slot.save();
  }

  /** The rows that follow the first `count` of a table. */
  linesAfter(table: TableName, count: number): string[] {
    const lines: string[] = [];
    for (const chunk of this.chunks.values()) {
      if (chunk.table !== table) continue;
      for (const line of chunk.lines.slice(Math.max(0, count - chunk.after))) lines.push(line);
    }
    return lines;
  }

  /** ClickHouse has the first `count` rows of the table. */
  drop(table: TableName, count: number): void {
    for (const [key, chunk] of this.chunks.entries()) {
      const last = chunk.after + chunk.lines.length;
      if (chunk.table !== table || last > count) continue;
      this.chunks.delete(key);
      this.length -= lengthOf(chunk.lines);
      this.slot.value.stored[table] = last;
      this.slot.save();
    }
  }
}

export function rowLine(ordinal: number, sequence: number, at: string, row: unknown[]): string {
  return JSON.stringify([ordinal, sequence, at, ...row]);
}

function lengthOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length, 0);
}
