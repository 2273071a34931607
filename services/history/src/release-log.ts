import { page, type PastReleases, type RequestOf, type LoggedRelease } from '@aegis/protocol';
import { literal, type ClickHouse } from './clickhouse.ts';
import { sqlTime } from './rows.ts';

const DEFAULT_LIMIT = 100;

export const LOG_SETTINGS = {
  max_execution_time: 3,
  max_threads: 2,
  date_time_output_format: 'iso',
  output_format_json_quote_64bit_integers: 0,
} as const;

const FIELDS = `ordinal AS cursor, id, agent, action, resource, outcome, reasons, asked_at, at, revision,
  verdicts, approvers, observed`;

/** One page of the releases that match, among the first `through` that ended, or among the open ones. */
export async function releaseLog(
  clickhouse: ClickHouse,
  query: RequestOf<'releases'>,
  through: number,
): Promise<PastReleases> {
  const { limit = DEFAULT_LIMIT, after } = query;
  const isOpen = query.outcome === 'pending';
  // A follower's idle polls end here.
  if (!isOpen && after !== undefined && after >= through) return { releases: [], through };
  const conditions = [...conditionsOf(query), isOpen ? 'true' : `ordinal <= ${through}`];
  const text = await clickhouse.text(
    `SELECT ${FIELDS} FROM ${isOpen ? 'open_releases' : 'ended_releases'} WHERE ${conditions.join(' AND ')}
    ORDER BY ordinal ${after === undefined ? 'DESC' : 'ASC'} LIMIT ${limit + 1}`,
  );
  const { meta, data } = JSON.parse(text) as { meta: { name: string }[]; data: unknown[][] };
  const { items } = page(data.slice(0, limit), 0, (row) => {
    const fields = meta.map(({ name }, column) => [name, row[column] ?? undefined]);
    return Object.fromEntries(fields) as LoggedRelease;
  });
  const next = items.length < data.length ? items.at(-1)?.cursor : undefined;
  return { releases: items, next, through };
}

function* conditionsOf(query: RequestOf<'releases'>): Iterable<string> {
  const { resource, since_ms, until_ms, before, after } = query;
  for (const column of ['agent', 'action', 'outcome'] as const) {
    const value = query[column];
    if (value !== undefined) yield `${column} = ${literal(value)}`;
  }
  if (resource !== undefined)
    yield `(resource = ${literal(resource)} OR startsWith(resource, ${literal(`${resource}/`)}))`;
  if (since_ms !== undefined) yield `at >= '${sqlTime(since_ms)}'`;
  if (until_ms !== undefined) yield `at < '${sqlTime(until_ms)}'`;
  if (before !== undefined) yield `ordinal < ${before}`;
  if (after !== undefined) yield `ordinal > ${after}`;
}
