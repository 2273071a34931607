import type { Archive } from '@aegis/protocol';
import type { Database } from 'lmdb';

const ABSENT_KEPT = 1024;

/** Rows on disk, behind those that the next snapshot will write and those that one is writing. */
export class DiskArchive<Row> implements Archive<Row> {
  private unwritten = new Map<string, Row>();
  private writing = new Map<string, Row>();
  /** A new release's id is looked for several times before it is here. */
  private absent = new Set<string>();

  constructor(private readonly database: Database<Row, string>) {}

  get(key: string): Row | undefined {
    return this.unwritten.get(key) ?? this.writing.get(key) ?? this.read(key);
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
    this.absent = new Set();
  }

  private read(key: string): Row | undefined {
    if (this.absent.has(key)) return undefined;
    const row = this.database.get(key);
    if (row !== undefined) return row;
    if (this.absent.size >= ABSENT_KEPT) this.absent = new Set();
    this.absent.add(key);
    return undefined;
  }
}
