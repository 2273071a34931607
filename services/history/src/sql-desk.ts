import { Refusal, unavailable, type SqlResult } from '@aegis/protocol';
import type { ClickHouseError } from '@clickhouse/client';
import { ClickHouse, type Place } from './clickhouse.ts';
import { checkedSelect } from './select-check.ts';
import { Vocabulary } from './vocabulary.ts';

const SECONDS = 3;
const ROWS = 10_000;
/** It has to fit in one message. */
const RESULT_BYTES = 900_000;
const MEMORY_MIB = 512;
const QUEUED = 8;

const SETTINGS = {
  max_execution_time: SECONDS,
  max_memory_usage: String(MEMORY_MIB << 20),
  max_result_rows: String(ROWS),
  max_result_bytes: String(8 * RESULT_BYTES),
  // The other cores are the gate's, and nothing spills to disk.
  max_threads: 1,
  max_bytes_ratio_before_external_group_by: 0,
  max_bytes_ratio_before_external_sort: 0,
  date_time_output_format: 'iso',
  output_format_json_quote_64bit_integers: 1,
  output_format_json_quote_decimals: 1,
  output_format_json_quote_denormals: 1,
  output_format_json_escape_forward_slashes: 0,
  // Last, since it forbids setting the others.
  readonly: '1',
} as const;

const TOO_MUCH = `the result has more than ${ROWS} rows or ${RESULT_BYTES / 1000} kB; add a LIMIT, or select less`;
/** By ClickHouse's error code. */
const LIMITS = new Map([
  ['159', `the query took more than ${SECONDS} s; narrow it`],
  ['241', `the query needs more than ${MEMORY_MIB} MiB; narrow it`],
  ['396', TOO_MUCH],
]);

/** Runs users' queries, on a connection of their own, so that a slow one delays only other such queries. */
export class SqlDesk {
  readonly clickhouse: ClickHouse;
  private vocabulary: Vocabulary | undefined;

  constructor(place: Place) {
    this.clickhouse = new ClickHouse(place, SETTINGS);
  }

  /** @throws Refusal */
  async run(query: string): Promise<SqlResult> {
    const { clickhouse } = this;
    if (clickhouse.queued >= QUEUED)
      throw new Refusal('overloaded', 'other queries are waiting', { retry_after_ms: 1000 });
    try {
      this.vocabulary ??= await Vocabulary.of(clickhouse);
      const text = await clickhouse.text(await checkedSelect(clickhouse, this.vocabulary, query));
      if (Buffer.byteLength(text) > RESULT_BYTES) throw new Refusal('too_large', TOO_MUCH);
      const { meta, data } = JSON.parse(text) as {
        meta: SqlResult['columns'];
        data: SqlResult['rows'];
      };
      return { columns: meta, rows: data };
    } catch (error) {
      throw refusalOf(error as Error);
    }
  }
}

function refusalOf(error: Error): Refusal {
  if (error instanceof Refusal) return error;
  // chDB has its own copy of the class.
  const { type, code = '' } = error as Partial<ClickHouseError>;
  if (type === undefined)
    return unavailable(`ClickHouse does not answer: ${error.message.slice(0, 300)}`);
  const limit = LIMITS.get(code);
  if (limit) return new Refusal('too_large', limit);
  // The client cuts a message short at any capitals in parentheses; chDB keeps the whole as the cause.
  const whole = (error.cause instanceof Error ? error.cause : error).message;
  const message = whole
    .replace(/^Code: \d+\. DB::Exception: |:? ?In scope SELECT formatQuery.*/gs, '')
    .trim();
  return new Refusal('malformed', message.slice(0, 600).toWellFormed());
}
