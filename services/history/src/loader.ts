import { SettingsError } from '@aegis/ledger';
import type { Backlog } from './backlog.ts';
import { ClickHouse, createDatabase, literal, type Place } from './clickhouse.ts';
import { openReleasesTable, SCHEMA, TABLES, type TableName } from './schema.ts';

const UNKNOWN_DATABASE = '81';

/** The database lacks rows that the backlog has let go of, so the ledger must be read anew. */
export class RowsLost extends Error {}

/** Moves the backlog into ClickHouse, each row once. */
export class Loader {
  private readonly clickhouse: ClickHouse;
  /** How many rows each table has. Unknown at first, and after any failure: an insert may have landed. */
  private counts: Map<TableName, number> | undefined;
  private openText: string | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly place: Place,
    private readonly cell: string,
    private readonly backlog: Backlog,
  ) {
    // One id for every statement keeps a count from overtaking an insert that a dead process left running.
    const settings = { async_insert: 0, max_threads: 1, input_format_parallel_parsing: 0 } as const;
    this.clickhouse = new ClickHouse(place, settings, `aegis-history-${cell}`);
  }

  /**
   * Stores what the backlog holds of these tables.
   * @param openLines Rows to replace those of `open_releases`.
   * @throws RowsLost, SettingsError, or ClickHouse's own error
   */
  load(tables: readonly TableName[] = TABLES, openLines?: string[]): Promise<void> {
    const loaded = this.last.then(async () => {
      if (this.clickhouse.hasLostFolder) throw new RowsLost('its folder is gone');
      const counts = (this.counts ??= await this.takeStock());
      for (const table of tables) await this.loadTable(table, counts);
      if (openLines) await this.replaceOpen(openLines);
    });
    this.last = loaded.catch(() => this.doubt());
    return loaded;
  }

  /** Has the next load look at the database again. */
  doubt(): void {
    this.counts = this.openText = undefined;
  }

  close(): Promise<void> {
    return this.last.then(() => this.clickhouse.close());
  }

  private async loadTable(table: TableName, counts: Map<TableName, number>): Promise<void> {
    const count = counts.get(table) ?? 0;
    const lines = this.backlog.linesAfter(table, count);
    if (lines.length > 0) await this.clickhouse.insert(table, lines);
    counts.set(table, count + lines.length);
    this.backlog.drop(table, count + lines.length);
  }

  private async replaceOpen(lines: string[]): Promise<void> {
    const text = lines.join('\n');
    if (text === this.openText) return;
    await this.clickhouse.command(openReleasesTable('open_releases_next'));
    if (lines.length > 0) await this.clickhouse.insert('open_releases_next', lines);
    await this.clickhouse.command('EXCHANGE TABLES open_releases_next AND open_releases');
    this.openText = text;
  }

  private async takeStock(): Promise<Map<TableName, number>> {
    const { backlog } = this;
    const counts = await this.wholeCounts(await this.tableNames());
    if (counts && TABLES.every((table) => (counts.get(table) ?? 0) >= backlog.stored(table)))
      return counts;
    if (TABLES.some((table) => backlog.stored(table) > 0))
      throw new RowsLost('its database lacks rows that were stored');
    await this.claim('');
    for (const statement of SCHEMA) await this.clickhouse.command(statement);
    await this.claim(backlog.build);
    return new Map();
  }

  /** Undefined unless the database is of this build, and no table has a gap or a repeat. */
  private async wholeCounts(names: string[]): Promise<Map<TableName, number> | undefined> {
    if (names.length === 0) return undefined;
    const { clickhouse } = this;
    const [[cell, build] = []] = names.includes('projection')
      ? await clickhouse.rows<[string, string]>('SELECT cell, build FROM projection')
      : [];
    if (cell !== this.cell) {
      throw new SettingsError(
        `the ClickHouse database ${clickhouse.database} holds ${cell ? `the history of another cell, ${cell}` : 'tables of something else'}; give this cell an empty one`,
      );
    }
    if (build !== this.backlog.build || !TABLES.every((table) => names.includes(table)))
      return undefined;
    const found = await clickhouse.rows<[TableName, string, string]>(
      TABLES.map((table) => `SELECT '${table}', count(), max(ordinal) FROM ${table}`).join(
        ' UNION ALL ',
      ),
    );
    if (found.some(([, count, last]) => count !== last)) return undefined;
    return new Map(found.map(([table, count]) => [table, Number(count)]));
  }

  private async tableNames(): Promise<string[]> {
    try {
      return (await this.clickhouse.rows<[string]>('SHOW TABLES')).flat();
    } catch (error) {
      if ((error as { code?: string }).code !== UNKNOWN_DATABASE) throw error;
      await createDatabase(this.place, this.clickhouse.database);
      return [];
    }
  }

  private claim(build: string): Promise<void> {
    return this.clickhouse.command(
      `CREATE OR REPLACE VIEW projection AS SELECT ${literal(this.cell)} AS cell, ${literal(build)} AS build`,
    );
  }
}
