const TIME = "DateTime64(3, 'UTC')";
const WORD = 'LowCardinality(String)';

/** Rows are numbered from 1 in the ledger's order, so a table is whole when its count is its last number. */
const STAMP = `ordinal UInt64 CODEC(Delta, LZ4), sequence UInt64 CODEC(Delta, LZ4), at ${TIME}`;

const RELEASE = `id String CODEC(NONE), agent ${WORD}, action ${WORD}, resource String, outcome ${WORD},
  reasons Array(String), asked_at ${TIME}, revision Nullable(UInt64), policy UInt64, params String,
  credential ${WORD}, tether String, verdicts Map(${WORD}, ${WORD}), lens_reasons Array(String),
  raised_by Array(${WORD}), approvers Array(${WORD}), observed Bool`;

/** The tables that only grow, each with its columns after the stamp. */
const COLUMNS = {
  ended_releases: RELEASE,
  reports: `release String, agent ${WORD}, status ${WORD}, detail String`,
  records: `agent ${WORD}, type ${WORD}, release String, payload String`,
  changes: `revision UInt64, release String, agent ${WORD}, change ${WORD}, resource String, document String`,
  lease_events: `event ${WORD}, releases Array(String) CODEC(NONE), expires_at Nullable(${TIME}), reason String`,
  controls: `event ${WORD}, actor ${WORD}, subject String, detail String`,
};

export type TableName = keyof typeof COLUMNS;
export const TABLES = Object.keys(COLUMNS) as TableName[];

/** `ended` is how many releases had ended when these were open. */
export function openReleasesTable(name: string): string {
  return `CREATE OR REPLACE TABLE ${name} (${STAMP}, ${RELEASE}, ended UInt64) ENGINE = Memory`;
}

/** Makes every table anew, empty. */
export const SCHEMA = [
  ...TABLES.map(
    (name) => `CREATE OR REPLACE TABLE ${name} (${STAMP}, ${COLUMNS[name]})
      ENGINE = MergeTree ORDER BY ordinal SETTINGS old_parts_lifetime = 30`,
  ),
  openReleasesTable('open_releases'),
  `CREATE OR REPLACE VIEW releases AS
    SELECT * FROM ended_releases
    UNION ALL
    SELECT * EXCEPT ended FROM open_releases WHERE id NOT IN (
      SELECT id FROM ended_releases WHERE ordinal > (SELECT minOrNull(ended) FROM open_releases))`,
  // As in the fold, the first `done` is final, and otherwise the last report stands.
  `CREATE OR REPLACE VIEW reported_releases AS
    SELECT releases.*, last.report AS report, last.report_detail AS report_detail
    FROM releases LEFT JOIN (
      SELECT release, agent AS reporter, status AS report, detail AS report_detail FROM reports
      ORDER BY status != 'done', toInt64(ordinal) * if(status = 'done', 1, -1) LIMIT 1 BY release, agent
    ) AS last ON last.release = releases.id AND last.reporter = releases.agent`,
  `CREATE OR REPLACE VIEW leases AS
    SELECT release, agent, resource, credential, granted_at, expiry AS expires_at, ended_at, why AS reason,
      multiIf(granted_at IS NULL, 'refused', ended_at IS NOT NULL, 'ended', expiry <= now64(), 'expired', 'live') AS state
    FROM (SELECT id, agent, resource, credential FROM ended_releases WHERE credential != '') AS asked
    JOIN (
      SELECT arrayJoin(releases) AS release, minOrNullIf(at, event = 'granted') AS granted_at,
        argMax(expires_at, ordinal) AS expiry, minOrNullIf(at, event = 'ended') AS ended_at,
        argMax(reason, ordinal) AS why
      FROM lease_events GROUP BY release
    ) AS lease ON lease.release = asked.id`,
];
