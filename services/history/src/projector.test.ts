import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MemoryStore, nameOfOperation } from '@aegis/protocol';
import { TestCell } from '@aegis/protocol/testing';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { TestService } from '../../../libs/ledger/testing/index.ts';
import { Backlog } from './backlog.ts';
import { ClickHouse } from './clickhouse.ts';
import { Feeder } from './feeder.ts';
import { Loader, RowsLost } from './loader.ts';
import { pacedLedger } from './paced-ledger.ts';
import { Projector } from './projector.ts';

const place = { dir: mkdtempSync(join(tmpdir(), 'aegis-history-')) };
const clickhouse = new ClickHouse(place, {});
beforeEach(() => clickhouse.command('DROP DATABASE aegis SYNC; CREATE DATABASE aegis'));
afterAll(() => clickhouse.close().then(() => rmSync(place.dir, { recursive: true })));

const AT = '2027-01-02T08:00:00.000';
const types = async () =>
  (await clickhouse.rows('SELECT type FROM records ORDER BY ordinal')).flat();

/** A process that starts from a snapshot of the first rows, and reads the others again. */
function restarted(build, ...chunks) {
  const store = new MemoryStore();
  store.table('backlog-counts').set('', { build, made: {}, stored: {} });
  const backlog = new Backlog(store);
  const add = (names) =>
    backlog.add(
      'records',
      1,
      AT,
      [...names].map((name) => ['demo', name, '', '']),
    );
  chunks.forEach(add);
  return { backlog, add, loader: new Loader(place, 'cell', backlog) };
}

test('rows that were stored before a crash are not stored again', async () => {
  await restarted('one', 'ab', 'c').loader.load();
  const { loader, add, backlog } = restarted('one', 'ab');
  await loader.load();
  add('c');
  add('de');
  await loader.load();
  expect(await types()).toEqual([...'abcde']);
  expect(backlog.length).toBe(0);
});

test('an insert that landed though it seemed to fail is not repeated', async () => {
  const { loader } = restarted('one', 'ab');
  const { insert } = ClickHouse.prototype;
  vi.spyOn(ClickHouse.prototype, 'insert').mockImplementationOnce(async function (...what) {
    await insert.apply(this, what);
    throw new Error('no answer');
  });
  await expect(loader.load()).rejects.toThrow('no answer');
  await loader.load();
  expect(await types()).toEqual([...'ab']);
});

test('the rows of another reading of the ledger are replaced', async () => {
  await restarted('before a restore', 'abc').loader.load();
  await restarted('after it', 'ax').loader.load();
  expect(await types()).toEqual([...'ax']);
});

test.each([
  'TRUNCATE TABLE records',
  'DROP TABLE records',
  'DELETE FROM records WHERE ordinal = 2',
  'INSERT INTO records SELECT * FROM records',
])('notices %s', async (damage) => {
  const { loader, backlog } = restarted('one', 'abc');
  await loader.load();
  await clickhouse.command(damage);
  await expect(new Loader(place, 'cell', backlog).load()).rejects.toThrow(RowsLost);
});

test("another cell's database, or anyone else's, is refused and left alone", async () => {
  const { loader } = restarted('one', 'ab');
  await loader.load();
  const stranger = new Loader(place, 'another', new Backlog(new MemoryStore()));
  await expect(stranger.load()).rejects.toThrow('the history of another cell');
  await clickhouse.command('DROP VIEW projection');
  await expect(stranger.load()).rejects.toThrow('tables of something else');
  expect(await types()).toEqual([...'ab']);
});

test('while ClickHouse is away the ledger waits, and then nothing is missing', async () => {
  const { loader, backlog } = restarted('one');
  const away = vi.spyOn(loader, 'load').mockRejectedValue(new Error('away'));
  const feeder = new Feeder(loader, backlog, { log: { info() {}, error() {} }, onFailure() {} });
  const stopping = new AbortController();
  let read = 0;
  const ledger = {
    append() {},
    offer() {},
    read() {},
    follow: async (_, sink) => {
      for (let sequence = read + 1; sequence <= 50; sequence++) sink.message({ sequence });
      sink.caughtUp();
    },
  };
  const sink = {
    message: ({ sequence }) =>
      backlog.add('records', (read = sequence), AT, [
        ['demo', `${sequence}`, '', 'x'.repeat(1 << 20)],
      ]),
    caughtUp: () => stopping.abort(),
    interrupted: vi.fn(),
  };
  const following = pacedLedger(ledger, feeder).follow([], sink, stopping.signal);
  await vi.waitFor(() => expect(sink.interrupted).toHaveBeenCalled());
  expect(read).toBe(32);
  away.mockRestore();
  await following;
  await loader.load();
  expect(await types()).toEqual(Array.from({ length: 50 }, (_, index) => `${index + 1}`));
});

test('a repeat of an ended release gives no row, and a release that ends is no longer open', async () => {
  const cell = new TestCell();
  const history = new TestService(
    cell,
    { name: 'history' },
    ({ cell, parts }) => new Projector(cell, parts.store),
  );
  const loader = new Loader(place, 'cell', history.decider.backlog);
  const first = cell.grant(cell.ask({ idempotency_key: 'once' }));
  cell.ask({ idempotency_key: 'once' });
  const payload = { release: first.release, sequence: cell.messages.length };
  cell.write('signer-aegis', { type: 'release.repeated', payload });
  const second = cell.ask();
  const outcomes = () =>
    clickhouse.rows("SELECT id, outcome FROM releases ORDER BY outcome = 'permitted'");

  history.read();
  await loader.load(undefined, history.decider.openLines());
  expect(await outcomes()).toEqual([
    [second.release, 'pending'],
    [first.release, 'permitted'],
  ]);
  cell.refuse(second);
  history.read();
  await loader.load();
  expect(await outcomes()).toEqual([
    [second.release, 'denied'],
    [first.release, 'permitted'],
  ]);
});

test('a rollback has a row for each resource that it changed', async () => {
  const cell = new TestCell();
  const write = (as, set, document) =>
    cell.grant(cell.ask({ as, resource: set, changes: [{ set, document }] }));
  const rollBack = (fields) => {
    const operation = { type: 'rollback', since_ms: 0, scope: {}, ...fields };
    return cell.grant(cell.ask({ as: 'admin', ...nameOfOperation(operation), operation })).release;
  };
  write('demo', 'dev/web', 1);
  write('demo', 'dev/web', 2);
  write('other', 'dev/db', 3);
  const { release } = write('other', 'dev/queue', 4);
  const lift = (id) => {
    const operation = { type: 'lift', ids: [id] };
    cell.grant(cell.ask({ as: 'admin', ...nameOfOperation(operation), operation }));
    return id;
  };
  const named = lift(rollBack({ revision: 1, releases: [release] }));
  const ofAgent = lift(rollBack({ revision: 1, scope: { agent: 'demo' } }));
  const undone = rollBack({ revision: 4 });

  const history = new TestService(
    cell,
    { name: 'history' },
    ({ cell, parts }) => new Projector(cell, parts.store),
  );
  history.read();
  await new Loader(place, 'cell', history.decider.backlog).load();
  expect(
    await clickhouse.rows(
      'SELECT release, change, resource, document FROM changes WHERE revision > 4 ORDER BY ordinal',
    ),
  ).toEqual([
    [named, 'delete', 'dev/queue', ''],
    [ofAgent, 'set', 'dev/web', '1'],
    [undone, 'set', 'dev/web', '2'],
    [undone, 'set', 'dev/queue', '4'],
  ]);
});
