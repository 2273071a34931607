import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isObject } from '@aegis/evidence';
import { DiskStore } from '@aegis/ledger';
import type { Archive, Store, Table } from '@aegis/protocol';
import { hashRow, type StateRow } from '@aegis/verifier/export';

/** Up to twice as many wait in memory. Fewer would rewrite the same pages of the index more often. */
const ROWS_PER_WRITE = 20_000;
/** An archive's newest rows are often set again, so they wait in a table before they are hashed and stored. */
const RECENT_ROWS = 256;

/**
 * One replay's state: tables in memory, and archives in a temporary file. The state can be named by a
 * hash and carried to another replay, as each write to an archive in turn and then the tables' rows.
 */
export class ScratchStore implements Store {
  onArchived: ((row: StateRow) => void) | undefined;
  private readonly disk: DiskStore;
  private readonly tables = new Map<string, Map<string, unknown>>();
  private readonly archives = new Map<string, Archive<unknown>>();
  private archivesHash = '';
  private unwritten = 0;
  private writing: Promise<void> = Promise.resolve();

  constructor() {
    const dir = mkdtempSync(join(tmpdir(), 'aegis-replay-'));
    this.disk = new DiskStore(dir);
    // The open files stay usable, and nothing of the ledger is left behind however the process ends.
    rmSync(dir, { recursive: true });
  }

  table<Row>(name: string): Table<Row> {
    const table = this.tables.get(name) ?? new Map<string, unknown>();
    this.tables.set(name, table);
    return table as Map<string, Row>;
  }

  archive<Row>(name: string): Archive<Row> {
    const settled = this.notes<Row>(name);
    // In a list, so that `tableRows` leaves the order of a row's fields alone.
    const recent = this.table<[Row]>(`recent ${name}`);
    return {
      get: (key) => recent.get(key)?.[0] ?? settled.get(key),
      set: (key, value) => {
        recent.set(key, [value]);
        if (recent.size <= RECENT_ROWS) return;
        const [oldest, [row]] = recent.entries().next().value as [string, [Row]];
        recent.delete(oldest);
        this.settle({ kind: 'archive', name, key: oldest, row: JSON.stringify(row) }, row);
      },
    };
  }

  /** An archive that is no part of the state, for what one reader keeps for itself. */
  notes<Row>(name: string): Archive<Row> {
    const rows = this.archives.get(name) ?? this.disk.archive(name);
    this.archives.set(name, rows);
    return {
      get: (key) => rows.get(key) as Row | undefined,
      set: (key, row) => {
        this.unwritten++;
        rows.set(key, row);
      },
    };
  }

  /** Takes a row of another replay's state. All must come before anything is built on this store. */
  load(row: StateRow): void {
    const value: unknown = JSON.parse(row.row);
    if (row.kind === 'archive') this.settle(row, value);
    else this.table(row.name).set(row.key, value);
  }

  *tableRows(): Generator<StateRow> {
    for (const name of [...this.tables.keys()].sort()) {
      for (const [key, value] of this.table(name).entries())
        yield { kind: 'table', name, key, row: JSON.stringify(withSortedFields(value)) };
    }
  }

  hash(): string {
    let hash = this.archivesHash;
    for (const row of this.tableRows()) hash = hashRow(hash, row);
    return hash;
  }

  /** Call between messages. It starts a write when enough has gathered, once the last one is done. */
  async spill(): Promise<void> {
    if (this.unwritten < ROWS_PER_WRITE) return;
    await this.writing;
    this.unwritten = 0;
    this.writing = this.disk.snapshot();
    // A failure is thrown by whichever call next waits for it.
    this.writing.catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.writing.finally(() => this.disk.close());
  }

  private settle(row: StateRow, value: unknown): void {
    this.archivesHash = hashRow(this.archivesHash, row);
    this.onArchived?.(row);
    this.notes(row.name).set(row.key, value);
  }
}

/** A row that was carried as JSON lost its undefined fields, and gets them back in another order. */
function withSortedFields(row: unknown): unknown {
  if (!isObject(row) || Object.keys(row).every((name, at, names) => (names[at - 1] ?? '') <= name))
    return row;
  return Object.fromEntries(Object.entries(row).sort(([one], [other]) => (one < other ? -1 : 1)));
}
