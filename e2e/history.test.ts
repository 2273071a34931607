import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { readProfile } from '@aegis/sdk';
import { createChdbConnection } from 'chdb/connection';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { eventually, ROOT, run, TestCell, times } from './support/cell.ts';

const cell = new TestCell();
const CLI = [join(ROOT, 'dist/aegis.js'), '--dir', cell.paths.dir];
const aegis = async (...words) => (await run(process.execPath, [...CLI, ...words])).stdout;
const rows = async (query) => (await cell.admin.past.sql(query)).rows;
/** A single attempt, where a client would go on trying. */
const sqlOnce = async () => {
  const profile = await readProfile(cell.paths.dir, 'admin');
  return (await cell.connect(profile, { transport: 'http', timeoutMs: 1 })).past.sql('SELECT 1');
};
const listed = async (...flags) => JSON.parse(await aegis('log', '--json', ...flags));
const idsOf = ({ releases }) => releases.map(({ id }) => id);
const DIGESTS = ['ended_releases', 'changes', 'records', 'reports', 'lease_events'].map(
  (table) => `(SELECT (count(), sum(cityHash64(toString(tuple(*))))) FROM ${table}) AS of_${table}`,
);
const everything = () => rows(`SELECT ${DIGESTS}`);

const HOSTILE = 'it\'s \u001b[31m"; DROP TABLE records; -- \\ 🛡';
let deployer, profile, leased, denied, approved, open, startMs;

beforeAll(async () => {
  await cell.up();
  profile = await cell.enrol('deployer');
  deployer = await cell.connect(profile);
  startMs = Date.now();
  const params = { note: HOSTILE };
  leased = await deployer.release({
    action: 'deploy',
    resource: 'dev/web',
    params,
    set: 1,
    credential: 'demo-token',
  });
  denied = await deployer.ask({ action: 'drop', resource: 'dev-web/db' });
  approved = await deployer.ask({ action: 'deploy', resource: 'prod/web', waitMs: 0 });
  await cell.admin.vote(await cell.admin.show(approved.id), 'approve');
  await deployer.wait(approved.id);
  open = await deployer.ask({ action: 'scale', resource: 'prod/web', waitMs: 0 });
});
afterAll(() => cell.remove());

test('the tables hold all that was answered before the query', async () => {
  await deployer.report(leased.id, 'failed');
  await deployer.report(leased.id, 'done', 'second try');
  await deployer.record('tool.called', { HOSTILE }, { release: leased.id });
  expect(
    await rows(`SELECT id, outcome, approvers, verdicts['policy'], report, JSONExtractString(params, 'note')
      FROM reported_releases WHERE agent = 'deployer' ORDER BY asked_at`),
  ).toEqual([
    [leased.id, 'permitted', [], 'approve', 'done', HOSTILE],
    [denied.id, 'denied', [], 'deny', '', ''],
    [approved.id, 'permitted', ['admin'], 'approve', '', ''],
    [open.id, 'pending', [], 'approve', '', ''],
  ]);
  expect(await rows('SELECT agent, type, release, payload FROM records')).toEqual([
    ['deployer', 'tool.called', leased.id, JSON.stringify({ HOSTILE })],
  ]);
  expect(
    await rows("SELECT revision, change, document FROM changes WHERE resource = 'dev/web'"),
  ).toEqual([[`${leased.revision}`, 'set', '1']]);
  expect(await rows('SELECT release, agent, state FROM leases')).toEqual([
    [leased.id, 'deployer', 'live'],
  ]);
  await cell.admin.controls.revoke({ type: 'lease', id: leased.id });
  expect(await rows("SELECT actor FROM controls WHERE event = 'revoke'")).toEqual([['admin']]);
  await eventually(async () => expect(await rows('SELECT state FROM leases')).toEqual([['ended']]));
});

test('log filters and pages', async () => {
  const found = async (filter) => idsOf(await cell.admin.past.releases(filter));
  expect(await found({ resource: 'dev' })).toEqual([leased.id]);
  expect(await found({ action: 'deploy' })).toEqual([approved.id, leased.id]);
  expect(await found({ outcome: 'pending' })).toEqual([open.id]);
  expect(await found({ action: "' OR 1 --" })).toEqual([]);
  expect(await found({ since_ms: startMs })).toEqual([approved.id, denied.id, leased.id]);
  expect(await found({ agent: 'deployer', until_ms: startMs })).toEqual([]);
  expect(await found({ since_ms: 0, until_ms: 8e15, outcome: 'denied' })).toEqual([denied.id]);

  const first = await listed('--agent', 'deployer', '--since', '1h ago', '--limit', '2');
  const [rest, denials, versions] = await Promise.all([
    listed('--agent', 'deployer', '--before', `${first.next}`),
    aegis('log', '--outcome', 'denied'),
    aegis('log', 'dev/web'),
  ]);
  expect([idsOf(first), idsOf(rest), rest.next]).toEqual([
    [approved.id, denied.id],
    [leased.id],
    undefined,
  ]);
  expect(denials).toMatch(/denied +deployer +drop +dev-web\/db +\S/);
  expect(versions).toContain('has 1 version');
});

test('an agent sees only its own releases, and an auditor all', async () => {
  expect(idsOf(await deployer.past.releases())).toEqual([approved.id, denied.id, leased.id]);
  await expect(deployer.past.releases({ agent: 'admin' })).rejects.toMatchObject({
    code: 'forbidden',
  });
  await expect(deployer.past.sql('SELECT 1')).rejects.toMatchObject({ code: 'forbidden' });
  const auditor = await cell.connect(await cell.enrol('auditor', 'auditors'));
  expect((await auditor.past.sql('SELECT uniqExact(agent) FROM releases')).rows).toEqual([['2']]);
  expect(idsOf(await auditor.past.releases({ agent: 'deployer' }))).toHaveLength(3);
});

test("sql prints a table that is safe for a terminal, and the manual's queries find rows", async () => {
  const printed = await aegis(
    'sql',
    "SELECT JSONExtractString(payload, 'HOSTILE') AS said FROM records",
  );
  expect(printed).toBe(`said\n${HOSTILE.replace('\u001b', '\\u001b')}\n1 row\n`);
  const manual = readFileSync(join(ROOT, 'docs/history.md'), 'utf8');
  const queries = [...manual.matchAll(/```sql\n(.*?)```/gs)];
  expect(queries.length).toBeGreaterThan(2);
  for (const [, query] of queries) expect(await rows(query), query).not.toEqual([]);
});

test('--follow gives each release once, across kills of the service', async () => {
  const { through } = await cell.admin.past.releases();
  const flags = ['--follow', '--json', '--resource', 'dev/busy', '--after', `${through}`];
  const follower = spawn(process.execPath, [...CLI, 'log', ...flags]);
  const followed = [];
  createInterface(follower.stdout).on('line', (line) => followed.push(JSON.parse(line).id));
  const asked = [];
  let isBusy = true;
  const load = times(3, async (worker) => {
    for (; isBusy; await sleep(20))
      asked.push(
        (await deployer.ask({ action: 'set', resource: `dev/busy/${worker}`, set: 1 })).id,
      );
  });
  try {
    for (const delayMs of [2500, 600]) {
      await sleep(delayMs);
      await cell.untilReady(await cell.signal('history', 'SIGKILL'));
    }
    isBusy = false;
    await load;
    await eventually(() => expect(followed.toSorted()).toEqual(asked.toSorted()));
  } finally {
    isBusy = false;
    follower.kill();
  }
  expect(await rows("SELECT count() FROM changes WHERE resource LIKE 'dev/busy/%'")).toEqual([
    [`${asked.length}`],
  ]);
});

test.each(['index', 'clickhouse'])(
  'is rebuilt to the same rows when %s/ is deleted',
  async (folder) => {
    const before = await everything();
    const pid = await cell.signal('history', 'SIGSTOP');
    rmSync(join(cell.paths.serviceDir('history'), folder), { recursive: true });
    process.kill(pid, 'SIGKILL');
    await cell.untilReady(pid);
    expect(await eventually(everything)).toEqual(before);
  },
);

test('is rebuilt when clickhouse/ is deleted under the running service', async () => {
  const before = await everything();
  // The query that finds the loss is told of it, unless the service's own timer found it first.
  await eventually(async () => {
    await everything();
    await cell.whilePaused('history', () =>
      rmSync(join(cell.paths.serviceDir('history'), 'clickhouse'), { recursive: true }),
    );
    await expect(sqlOnce()).rejects.toThrow('its folder is gone');
  });
  expect(await eventually(everything)).toEqual(before);
});

test('a server by URL gets the same rows, once it is there, and its password stays in one file', async () => {
  const before = await everything();
  const dir = mkdtempSync(join(tmpdir(), 'aegis-server-'));
  const engine = createChdbConnection({ path: dir });
  let isAway = true;
  // ClickHouse's HTTP interface, as far as the client uses it, in front of the real engine.
  const server = createServer(async (request, response) => {
    if (isAway) return request.socket.destroy();
    if (request.headers.authorization !== `Basic ${btoa('writer:sword@fish')}`)
      return response.writeHead(403).end();
    const { database, query_id, param_name, ...clickhouse_settings } = Object.fromEntries(
      new URL(request.url, 'http://server').searchParams,
    );
    const query = await text(request);
    const session = createChdbConnection({ path: dir });
    try {
      if (database) await session.command({ query: `USE ${database}` });
      const query_params = param_name && { name: param_name };
      const { stream } = await session.query({
        query,
        query_id,
        query_params,
        clickhouse_settings,
      });
      response.end(await text(stream));
    } catch (error) {
      response.writeHead(500).end(error.cause.message);
    } finally {
      await session.close();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await cell.down();
  vi.stubEnv(
    'AEGIS_CLICKHOUSE_URL',
    `http://writer:sword%40fish@127.0.0.1:${server.address().port}/fleet`,
  );
  try {
    await cell.up();
    await expect(sqlOnce()).rejects.toThrow('ClickHouse takes no rows');
    isAway = false;
    expect(await eventually(everything)).toEqual(before);
    await engine.command({ query: 'DROP DATABASE fleet SYNC' });
    expect(await eventually(everything)).toEqual(before);
    expect(cell.filesHolding('sword%40fish').concat(cell.filesHolding('sword@fish'))).toEqual([
      join(cell.paths.serviceDir('history'), 'clickhouse.url'),
    ]);
  } finally {
    vi.unstubAllEnvs();
    await cell.down();
    server.close();
    await engine.close();
    rmSync(dir, { recursive: true });
  }
});
