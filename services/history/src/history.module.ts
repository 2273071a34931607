import { rmSync } from 'node:fs';
import { Bus, lastSequenceOf, Runtime, SettingsFile } from '@aegis/ledger';
import { DECIDER, LedgerModule, provideDecider } from '@aegis/ledger/nest';
import {
  LENS_SERVICES,
  STATE_WRITERS,
  unavailable,
  type HistoryCall,
  type PastReleases,
  type SqlResult,
} from '@aegis/protocol';
import { Inject, Module, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import * as z from 'zod';
import { ClickHouse, type Place } from './clickhouse.ts';
import { Feeder } from './feeder.ts';
import { Loader, RowsLost } from './loader.ts';
import { pacedLedger } from './paced-ledger.ts';
import { Projector } from './projector.ts';
import { LOG_SETTINGS, releaseLog } from './release-log.ts';
import { TABLES } from './schema.ts';
import { SqlDesk } from './sql-desk.ts';

const READ_WAIT_MS = 1000;
const LAST_ANSWER_MS = 20;
const FOLLOWS = [...LENS_SERVICES, 'custody', 'tether'];
const WRITERS = [...STATE_WRITERS, ...FOLLOWS];

const settingsSchema = z.object({
  clickhouse: z.union([
    z.strictObject({ dir: z.string() }),
    z.strictObject({ url_file: z.string() }),
  ]),
});

@Module({
  imports: [
    LedgerModule.forService({
      name: 'history',
      follows: FOLLOWS,
      unhurried: WRITERS,
      indexed: false,
    }),
  ],
  providers: [provideDecider(({ cell, parts }) => new Projector(cell, parts.store))],
})
export class HistoryModule implements OnModuleInit, OnApplicationShutdown {
  private readonly loader: Loader;
  private readonly feeder: Feeder;
  private readonly logReader: ClickHouse;
  private readonly desk: SqlDesk;

  constructor(
    @Inject(Runtime) private readonly runtime: Runtime,
    @Inject(Bus) private readonly bus: Bus,
    @Inject(SettingsFile) private readonly settings: SettingsFile,
    @Inject(DECIDER) private readonly projector: Projector,
  ) {
    const place = placeIn(settings);
    this.loader = new Loader(place, runtime.cell.id, projector.backlog);
    this.feeder = new Feeder(this.loader, projector.backlog, {
      log: runtime.parts.log,
      // The query that found it is answered first, or its sender would sit out a time-out.
      onFailure: (error) => void setTimeout(() => this.fail(error), LAST_ANSWER_MS),
    });
    this.logReader = new ClickHouse(place, LOG_SETTINGS);
    this.desk = new SqlDesk(place);
  }

  onModuleInit(): void {
    const { runtime, bus, feeder } = this;
    const { parts } = runtime;
    parts.ledger = pacedLedger(parts.ledger, feeder);
    parts.metrics.gauge(
      'aegis_history_backlog_characters',
      'The length of the rows that ClickHouse has yet to take.',
      () => this.projector.backlog.length,
    );
    feeder.start();
    bus.serveCall(runtime, 'releases', (call: HistoryCall<'releases'>) => this.releases(call));
    bus.serveCall(runtime, 'sql', (call: HistoryCall<'sql'>) => this.sql(call));
  }

  async onApplicationShutdown(): Promise<void> {
    this.feeder.stop();
    await Promise.all(
      [this.loader, this.logReader, this.desk.clickhouse].map((part) => part.close()),
    );
  }

  private async releases({ query, heights }: HistoryCall<'releases'>): Promise<PastReleases> {
    await this.readThrough(heights);
    const through = this.projector.backlog.made('ended_releases');
    const open = query.outcome === 'pending' ? this.projector.openLines() : undefined;
    await this.feeder.load(['ended_releases'], open);
    return releaseLog(this.logReader, query, through).catch((error: unknown) => {
      this.loader.doubt();
      throw unavailable(`ClickHouse does not answer: ${(error as Error).message.slice(0, 300)}`);
    });
  }

  private async sql({ query, heights }: HistoryCall<'sql'>): Promise<SqlResult> {
    // Capture passes on custody's answers without reading its chain.
    await this.readThrough(heights, await lastSequenceOf(this.bus, 'custody'));
    await this.feeder.load(TABLES, this.projector.openLines());
    return this.desk.run(query.query).catch((error: unknown) => {
      this.loader.doubt();
      throw error;
    });
  }

  /** A query must see what capture has already answered. */
  private async readThrough(heights: HistoryCall<'sql'>['heights'], sequence = 0): Promise<void> {
    const hasRead = (): boolean =>
      this.runtime.sequence >= sequence &&
      WRITERS.every((writer) => this.runtime.chains.head(writer)[0] >= (heights[writer] ?? 0));
    await this.runtime.until(hasRead, READ_WAIT_MS);
    if (!hasRead()) throw unavailable('history has not read that far yet');
  }

  private fail(error: unknown): void {
    const { settings } = this;
    if (error instanceof RowsLost) {
      // The next process finds no snapshot, and so reads the ledger from its start.
      rmSync(settings.path(settings.common.data_dir), { recursive: true, force: true });
      error.message = `history starts again, to rebuild from the ledger: ${error.message}`;
    }
    this.runtime.parts.onFailure(error);
  }
}

function placeIn(settings: SettingsFile): Place {
  const { clickhouse } = settings.section(settingsSchema);
  return 'dir' in clickhouse
    ? { dir: settings.path(clickhouse.dir) }
    : { url: settings.read(clickhouse.url_file, (text) => new URL(text.trim())) };
}
