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
