import type { AegisClient } from '@aegis/sdk';

/** How many of one kind a message lists. The rest are counted. */
export const LISTED = 5;

/** Ordinals of the history's rows. */
export interface Cursors {
  controls: number;
  severs: number;
  releases: number;
}

/** The rows after one cursor, through another, and later than a time. */
export interface Span {
  after: number;
  through: number;
  sinceMs: number;
}

/** Things of one kind that happened, with the first few. */
export interface Group<Row> {
  kind: string;
  count: number;
  rows: Row[];
}

export type ControlRow = [actor: string, subject: string, detail: string];
export type SeverRow = [agent: string, detail: string];
export type DecisionRow = [
  id: string,
  agent: string,
  action: string,
  resource: string,
  approvers: string[],
  reasons: string[],
];

type Past = AegisClient['past'];

export async function headsOf(past: Past): Promise<Cursors> {
  const { rows } = await past.sql(
    'SELECT (SELECT max(ordinal) FROM controls), (SELECT max(ordinal) FROM ended_releases)',
  );
  const [controls = 0, releases = 0] = (rows[0] ?? []).map(Number);
  return { controls, severs: controls, releases };
}

export function controlsIn(past: Past, span: Span): Promise<Group<ControlRow>[]> {
  const events = "'freeze', 'unfreeze', 'revoke', 'rollback', 'lift', 'restore', 'recover'";
  const rows = `SELECT ordinal, event AS kind, [actor, subject, substringUTF8(detail, 1, 8000)] AS item
    FROM controls WHERE ${within(span)} AND event IN (${events})`;
  return grouped(past, span, rows);
}

/** A tether that its holder closed is no news. */
export function seversIn(past: Past, span: Span): Promise<Group<SeverRow>[]> {
  const lapsed = `SELECT ordinal, subject FROM controls
    WHERE ${within(span)} AND event = 'sever' AND JSONExtractString(detail, 'cause') = 'lapsed'`;
  const rows = `SELECT ordinal, 'sever' AS kind, [actor, detail] AS item FROM (${lapsed}) AS lapsed
    LEFT ANY JOIN (
      SELECT subject, actor, detail FROM controls
      WHERE event = 'tether' AND subject IN (SELECT subject FROM (${lapsed}))
    ) AS opened USING subject`;
  return grouped(past, span, rows);
}

/** What people decided, what expired or was withdrawn, and whatever else became of the watched releases. */
export function decisionsIn(
  past: Past,
  span: Span,
  watched: string[],
): Promise<Group<DecisionRow>[]> {
  const ids = watched.filter((id) => /^\w+$/.test(id)).map((id) => `'${id}'`);
  const rows = `SELECT ordinal, outcome AS kind, (id, agent, action, resource, approvers, reasons) AS item
    FROM ended_releases WHERE ${within(span)} AND (notEmpty(approvers) OR outcome IN ('expired', 'cancelled')
      OR arrayExists(reason -> startsWith(reason, 'rejected by '), reasons) OR id IN (${["''", ...ids].join()}))`;
  return grouped(past, span, rows);
}

function within({ after, through, sinceMs }: Span): string {
  return `ordinal > ${after} AND ordinal <= ${through} AND toUnixTimestamp64Milli(at) > ${sinceMs}`;
}

/** The history does the counting, so a burst costs the notifier nothing. */
async function grouped<Row>(
  past: Past,
  { after, through }: Span,
  items: string,
): Promise<Group<Row>[]> {
  if (through <= after) return [];
  const { rows } = await past.sql(
    `SELECT kind, count(), arrayMap(pair -> pair.2, groupArraySorted(${LISTED})((ordinal, item)))
     FROM (${items}) GROUP BY kind ORDER BY max(ordinal)`,
  );
  return (rows as [string, string, unknown][]).map(([kind, count, listed]) => ({
    kind,
    count: Number(count),
    rows: listed as Row[],
  }));
}
