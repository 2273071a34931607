import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  ClickHouseLogLevel,
  createClient,
  type ClickHouseClient,
  type ClickHouseSettings,
} from '@clickhouse/client';

const DEFAULT_DATABASE = 'aegis';

/** A server, or the folder of an embedded chDB. */
export type Place = { url: URL } | { dir: string };

/** One connection to the history's database. It runs one statement at a time, in the order asked. */
export class ClickHouse {
  readonly database: string;
  /** Statements that run or wait. */
  queued = 0;
  private client: ClickHouseClient | undefined;
  private hasOpenedFolder = false;
  private last: Promise<unknown> = Promise.resolve();

  /** @param queryId A server runs no two statements with one id at once, whichever process sent them. */
  constructor(
    private readonly place: Place,
    private readonly settings: ClickHouseSettings,
    private readonly queryId?: string,
  ) {
    this.database =
      ('url' in place && decodeURIComponent(place.url.pathname.slice(1))) || DEFAULT_DATABASE;
  }

  /** Whether the folder was deleted under the embedded engine, which cannot go on without it. */
  get hasLostFolder(): boolean {
    return (
      'dir' in this.place && this.hasOpenedFolder && !existsSync(join(this.place.dir, 'metadata'))
    );
  }

  async command(query: string): Promise<void> {
    await this.inTurn((client) => client.command({ query, query_id: this.queryId }));
  }

  /** @param lines Rows as JSON arrays. They become one part, and so are stored all or none. */
  insert(table: string, lines: readonly string[]): Promise<void> {
    return this.command(`INSERT INTO ${table} FORMAT JSONCompactEachRow\n${lines.join('\n')}\n`);
  }

  /** The result's text, in ClickHouse's JSONCompact format. */
  text(query: string): Promise<string> {
    return this.inTurn(async (client) =>
      (await client.query({ query, format: 'JSONCompact', query_id: this.queryId })).text(),
    );
  }

  async rows<Row extends unknown[]>(query: string): Promise<Row[]> {
    return (JSON.parse(await this.text(query)) as { data: Row[] }).data;
  }

  close(): Promise<void> {
    return this.last.then(() => this.disconnect());
  }

  private inTurn<Result>(use: (client: ClickHouseClient) => Promise<Result>): Promise<Result> {
    this.queued++;
    const result = this.last.then(async () => use((this.client ??= await this.connect())));
    this.last = result
      // After a failure, chDB would put what the statement had printed before the next one's result.
      .catch(() => this.disconnect())
      .then(() => this.queued--);
    return result;
  }

  private async disconnect(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.close();
  }

  private async connect(): Promise<ClickHouseClient> {
    const { place, database } = this;
    const common = {
      clickhouse_settings: { wait_end_of_query: 1, ...this.settings },
      log: { level: ClickHouseLogLevel.OFF },
    } as const;
    if ('dir' in place) {
      // Loading the engine takes a while, which the cell's start does not wait for.
      const { createChdbConnection } = await import('chdb/connection');
      const connection = createChdbConnection({ path: place.dir });
      await connection.command({
        query: `CREATE DATABASE IF NOT EXISTS ${database}; USE ${database}`,
      });
      this.hasOpenedFolder = true;
      // chDB's types are those of another release of the client, with other settings.
      return createClient({ ...common, connection: connection as never });
    }
    return createClient({ ...common, ...serverOptions(place.url), database });
  }
}

/** Makes the database on a server that lacks it. */
export async function createDatabase(place: Place, name: string): Promise<void> {
  if ('dir' in place) return;
  const client = createClient({
    ...serverOptions(place.url),
    log: { level: ClickHouseLogLevel.OFF },
  });
  const command = {
    query: 'CREATE DATABASE IF NOT EXISTS {name:Identifier}',
    query_params: { name },
  };
  await client.command(command).finally(() => client.close());
}

/** Any text as an SQL expression, with no quoting to get wrong. */
export function literal(text: string): string {
  return `unhex('${Buffer.from(text).toString('hex')}')`;
}

function serverOptions(url: URL): { url: string; username: string; password: string } {
  return {
    url: url.origin,
    username: decodeURIComponent(url.username) || 'default',
    password: decodeURIComponent(url.password),
  };
}
