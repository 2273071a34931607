import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MemoryStore } from '@aegis/protocol';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Backlog } from './backlog.ts';
import { ClickHouse } from './clickhouse.ts';
import { Loader } from './loader.ts';
import { SqlDesk } from './sql-desk.ts';

const dir = mkdtempSync(join(tmpdir(), 'aegis-sql-'));
const place = { dir: join(dir, 'clickhouse') };
const [secret, written] = [join(dir, 'secret.csv'), join(dir, 'written.csv')];
writeFileSync(secret, 'swordfish\n');

let visits = 0;
const server = createServer((_, response) => response.end('swordfish\n')).on(
  'connection',
  () => visits++,
);
await once(server.listen(0, '127.0.0.1'), 'listening');
const address = `127.0.0.1:${server.address().port}`;
const url = `url('http://${address}/a.csv', CSV)`;

const backlog = new Backlog(new MemoryStore());
const loader = new Loader(place, 'cell', backlog);
const desk = new SqlDesk(place);
const unguarded = new ClickHouse(place, { readonly: '1' });
const TEXT = 'a\'; -- "b" \\ \n\t\0 é 🛡 {x:String}';
const record = (type) =>
  backlog.add('records', 1, '2027-01-02T08:00:00.123', [['demo', type, '', '{}']]);

beforeAll(async () => {
  record(TEXT);
  await loader.load();
  const owner = new ClickHouse(place, {});
  await owner.command("CREATE TABLE default.other ENGINE = Memory AS SELECT 'swordfish' AS x");

  await owner.close();
});
afterAll(async () => {
  server.close();
  await Promise.all([loader.close(), desk.clickhouse.close(), unguarded.close()]);
  rmSync(dir, { recursive: true });
});

test('read-only mode alone would reach the file and the server', async () => {
  expect(await unguarded.rows(`SELECT file('${secret}')`)).toEqual([['swordfish\n']]);
  await unguarded.rows(`DESCRIBE ${url}`);
  expect(visits).toBeGreaterThan(0);
  visits = 0;
});

const file = `file('${secret}')`;
test.each([
  [`SELECT ${file}`, 'function file'],
  [`SELECT 1 INTO OUTFILE '${written}'`, 'INTO OUTFILE'],
  [`DESCRIBE ${url}`, 'another kind'],
  [`SELECT * FROM (DESCRIBE ${url})`, 'DescribeQuery|table function|Syntax'],
  [`SELECT * FROM (EXPLAIN SELECT * FROM ${url})`, 'table function'],
  [`SELECT * FROM ${url}`, 'table function url'],
  [`SELECT * FROM records JOIN ${file} AS f ON 1`, 'table function file'],
  [`SELECT * FROM remote('${address}', system.one)`, 'table function remote'],
  [`SELECT * FROM s3('http://${address}/bucket/a.csv', NOSIGN)`, 'table function s3'],
  [`SELECT * FROM merge('default', '.')`, 'table function merge'],
  [`SELECT * FROM '${secret}'`, 'the table /'],
  [`SELECT * FROM default.\`${secret}\``, 'the table default'],
  [`SELECT 'swordfish' IN \`${secret}\``, 'Unknown expression or table'],
  [`SELECT 'swordfish' IN default.\`${secret}\``, 'the table default'],
  [`SELECT 'swordfish' IN default.other`, 'the table default'],
  [`WITH default.other AS t SELECT globalIn('swordfish', t)`, 'the table default'],
  [`SELECT 1 IN ${url}`, 'function url'],
  ['SELECT * FROM system.disks', 'the table system'],
  ['SELECT * FROM "INFORMATION_SCHEMA"."TABLES"', 'the table INF'],
  [`SELECT dictGet('d', 'x', 1)`, 'function dictGet'],
  [`SELECT joinGet('default.other', 'x', 1)`, 'function joinGet'],
  [`SELECT getSetting('readonly')`, 'function getSetting'],
  [`SELECT "fi\\x6ce"/**/('${secret}')`, 'function file'],
  [`SELECT /* ' */ ${file} -- '`, 'function file'],
  [`SELECT $a$ ' $a$, ${file}`, 'function file'],
  [`SELECT * APPLY file FROM (SELECT '${secret}')`, 'ColumnsApply'],
  [`SELECT arrayMap(file, ['${secret}'])`, 'file'],
  [`WITH file AS f SELECT arrayMap(f, ['${secret}'])`, 'function file'],
  [`SELECT arrayMap(x -> file(x), ['${secret}'])`, 'function file'],
  [`WITH x -> file(x) AS length SELECT length('${secret}')`, 'function file'],
  [`SELECT count() OVER (ORDER BY ${file})`, 'function file'],
  [`SELECT quantile(length(${file}))(1)`, 'function file'],
  [`SELECT 1 AS x ORDER BY x WITH FILL TO length(${file})`, 'function file'],
  [`SELECT 1 LIMIT length(${file}) BY 1`, 'function file'],
  [`SELECT 1 QUALIFY ${file} = ''`, 'function file'],
  [`SELECT CAST(1, ${file})`, 'function file'],
  [`SELECT 1 EXCEPT SELECT length(${file})`, 'function file'],
  ['SELECT 1 AS "a\n b"', 'control character'],
  ['SELECT 1 SETTINGS max_execution_time = 0', 'SETTINGS'],
  ['SELECT * FROM (SELECT 1 SETTINGS max_memory_usage = 0)', 'SETTINGS'],
  ['SELECT 1 FORMAT Template', 'FORMAT'],
  [`SELECT 1) INTO OUTFILE '${written}' --`, 'Syntax error'],
  [`SELECT 1; SELECT ${file}`, 'Multi-statements'],
  [`INSERT INTO FUNCTION file('${written}') SELECT 1`, 'another kind'],
  [`WITH 1 AS x INSERT INTO records (ordinal) SELECT x`, 'another kind|INTO OUTFILE'],
  ['DROP TABLE records', 'another kind'],
  ['SET readonly = 0', 'another kind'],
  ['-- nothing', 'Empty query'],
])('refuses query %#', async (query, why) => {
  await expect(desk.run(query)).rejects.toMatchObject({
    body: { code: 'malformed', message: expect.stringMatching(why) },
  });
  expect({ visits, written: existsSync(written) }).toEqual({ visits: 0, written: false });
});

test.each([
  ['select COUNT(*) from records;  -- a comment\r\n', ['1']],
  ['\uFEFFSELECT 1', [1]],
  ['SELECT count(revision) AS version FROM releases ORDER BY version', ['0']],
  ['SELECT type, at FROM records', [TEXT, '2027-01-02T08:00:00.123Z']],
  [
    'SELECT 18446744073709551615, -9007199254740993, 1 / 0',
    ['18446744073709551615', '-9007199254740993', 'inf'],
  ],
  [
    `SELECT 'file(''x'') INTO OUTFILE ; SETTINGS \`\\\\\`' AS "a b"`,
    ["file('x') INTO OUTFILE ; SETTINGS `\\`"],
  ],
  [
    'WITH r AS (SELECT * FROM records) SELECT uniqExactIf(r.agent, r.ordinal IN (1, 2))::UInt8 FROM r',
    [1],
  ],
  [
    `SELECT CASE WHEN at > now() - INTERVAL 999 DAY OR agent LIKE 'd%' THEN 1 END FROM records`,
    [1],
  ],
  ['SELECT row_number() OVER (ORDER BY at), lag(agent) OVER () FROM records', ['1', '']],
  [
    'SELECT EXISTS (SELECT 1), (1, 2).2, [3][1], NULL IS NULL, ifNull(NULL, 4), 1 BETWEEN 0 AND 2',
    [1, 2, 3, 1, 4, 1],
  ],
])('answers %j', async (query, row) => {
  expect((await desk.run(query)).rows).toEqual([row]);
});

const MANY = '(SELECT arrayJoin(range(100000)) AS n)';
test.each([
  [`SELECT * FROM ${MANY}`, 'add a LIMIT'],
  [`SELECT repeat('x', 1000) FROM ${MANY} LIMIT 2000`, 'add a LIMIT'],
  [`SELECT length(groupArray(repeat(toString(n), 10000))) FROM ${MANY}`, 'MiB'],
])('bounds %s', async (query, why) => {
  await expect(desk.run(query)).rejects.toMatchObject({
    body: { code: 'too_large', message: expect.stringContaining(why) },
  });
});

test('every column can be named', async () => {
  const columns = await unguarded.rows(
    "SELECT table, groupArray(name) FROM system.columns WHERE database = 'aegis' GROUP BY table",
  );
  expect(columns.length).toBeGreaterThan(8);
  for (const [table, names] of columns)
    expect((await desk.run(`SELECT ${names} FROM ${table}`)).columns).toHaveLength(names.length);
});

test('a slow query is cut off, and rows are stored while it runs', async () => {
  const order = [];
  const slow = desk
    .run(`SELECT sum(sipHash64(a.n, b.n)) FROM ${MANY} AS a, ${MANY} AS b`)
    .catch(({ message }) => order.push(message));
  await new Promise((resolve) => setTimeout(resolve, 300));
  record('meanwhile');
  await loader.load().then(() => order.push('stored'));
  await slow;
  expect(order).toEqual(['stored', expect.stringContaining('more than 3 s')]);
});
