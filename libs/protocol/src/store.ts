/** Rows that all stay in memory, in the order of their insertion. `set` a row again after changing it. */
export interface Table<Row> {
  readonly size: number;
  get(key: string): Row | undefined;
  has(key: string): boolean;
  set(key: string, row: Row): unknown;
  delete(key: string): boolean;
  keys(): IterableIterator<string>;
  values(): IterableIterator<Row>;
  entries(): IterableIterator<[string, Row]>;
}

/** Rows that grow without bound, and so stay on disk. */
export type Archive<Row> = Pick<Table<Row>, 'get' | 'set'>;

/** Where a reader keeps what it has folded. Rows are JSON, and all of it can be rebuilt. */
export interface Store {
  table<Row>(name: string): Table<Row>;
  archive<Row>(name: string): Archive<Row>;
}

export class MemoryStore implements Store {
  private readonly tables = new Map<string, Map<string, unknown>>();

  table<Row>(name: string): Table<Row> {
    const table = this.tables.get(name) ?? new Map<string, unknown>();
    this.tables.set(name, table);
    return table as Map<string, Row>;
  }

  archive<Row>(name: string): Archive<Row> {
    return this.table(name);
  }
}

/** One value in a store. Call `save` after changing it. */
export class Slot<Value> {
  readonly value: Value;
  private readonly table: Table<Value>;

  constructor(store: Store, name: string, initial: Value) {
    this.table = store.table(name);
    this.value = this.table.get('') ?? initial;
  }

  save(): void {
    this.table.set('', this.value);
  }
}

const ROWS_PER_CHUNK = 32;

interface Chunk<Row> {
  number: number;
  key: string;
  rows: Row[];
}

/** A list that only grows, on disk. Neighbours share a row there, which is much cheaper to write. */
export class Series<Row> {
  private readonly chunks: Archive<Row[]>;
  private readonly count: Slot<{ rows: number }>;
  private last: Chunk<Row> | undefined;

  constructor(store: Store, name: string) {
    this.chunks = store.archive(name);
    this.count = new Slot(store, `${name}-count`, { rows: 0 });
  }

  get length(): number {
    return this.count.value.rows;
  }

  at(index: number): Row | undefined {
    return this.chunkOf(index).rows[index % ROWS_PER_CHUNK];
  }

  set(index: number, row: Row): void {
    const { key, rows } = this.chunkOf(index);
    rows[index % ROWS_PER_CHUNK] = row;
    this.chunks.set(key, rows);
  }

  /** Returns the row's index. */
  push(row: Row): number {
    const index = this.count.value.rows++;
    this.set(index, row);
    this.count.save();
    return index;
  }

  private chunkOf(index: number): Chunk<Row> {
    const number = Math.floor(index / ROWS_PER_CHUNK);
    if (this.last?.number === number) return this.last;
    const key = ordinalKey(number);
    return (this.last = { number, key, rows: this.chunks.get(key) ?? [] });
  }
}

/** Padded, so that new rows go at the end of the store. */
export function ordinalKey(ordinal: number): string {
  return String(ordinal).padStart(12, '0');
}
