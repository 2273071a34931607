import type { Table } from '@aegis/protocol';
import type { Database } from 'lmdb';

/**
 * Rows in memory, saved as they change. On disk they are numbered, which keeps their order and makes
 * new ones an append. A row that comes and goes between two snapshots is never written.
 */
export class DiskTable<Row> extends Map<string, Row> implements Table<Row> {
  private readonly numbers = new Map<string, number>();
  private changed = new Set<string>();
  private removed: number[] = [];
  /** What the snapshot under way holds. If it fails, the next one writes these too. */
  private writing = { changed: new Set<string>(), removed: [] as number[] };
  private nextNumber = 0;

  constructor(private readonly database: Database<[string, Row], number>) {
    super();
    for (const { key: number, value } of database.getRange()) {
      super.set(...value);
      this.numbers.set(value[0], number);
      this.nextNumber = number + 1;
    }
  }

  override set(key: string, row: Row): this {
    this.changed.add(key);
    return super.set(key, row);
  }

  override delete(key: string): boolean {
    const number = this.numbers.get(key);
    if (number !== undefined) {
      this.removed.push(number);
      this.numbers.delete(key);
    }
    this.changed.delete(key);
    return super.delete(key);
  }

  write(): void {
    for (const key of this.writing.changed) if (this.has(key)) this.changed.add(key);
    this.writing = { changed: this.changed, removed: this.removed.concat(this.writing.removed) };
    this.changed = new Set();
    this.removed = [];
    for (const number of this.writing.removed) void this.database.remove(number);
    for (const key of this.writing.changed) {
      const number = this.numbers.get(key) ?? this.nextNumber++;
      this.numbers.set(key, number);
      void this.database.put(number, [key, this.get(key) as Row]);
    }
  }

  written(): void {
    this.writing = { changed: new Set(), removed: [] };
  }
}
