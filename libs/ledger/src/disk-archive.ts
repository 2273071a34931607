import type { Archive } from '@aegis/protocol';
import type { Database } from 'lmdb';

/** Rows on disk, behind those that the next snapshot will write and those that one is writing. */
export class DiskArchive<Row> implements Archive<Row> {
  private unwritten = new Map<string, Row>();
  private writing = new Map<string, Row>();

  constructor(private readonly database: Database<Row, string>) {}

  get(key: string): Row | undefined {
    return this.unwritten.get(key) ?? this.writing.get(key) ?? this.database.get(key);
  }

  set(key: string, row: Row): void {
    this.unwritten.set(key, row);
  }

  write(): void {
    // What a failed snapshot left goes with this one.
    this.writing =
      this.writing.size > 0 ? new Map([...this.writing, ...this.unwritten]) : this.unwritten;
    this.unwritten = new Map();
    for (const [key, row] of this.writing) void this.database.put(key, row);
  }

  written(): void {
    this.writing = new Map();
  }
}
