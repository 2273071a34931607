import { replay, replayExport } from '@aegis/audit';
import { readLog, readMap, reconcile } from '@aegis/audit/reconcile';
import { TestCell } from '@aegis/protocol/testing';
import { beforeEach, expect, it } from 'vitest';
import { Gate } from './promises/testing/gate.ts';
import { exportOf, seal } from './support/audit-kit.ts';

let cell: TestCell;
let startMs: number;
beforeEach(() => {
  cell = new TestCell();
  startMs = cell.clock.nowMs();
});

const at = (seconds: number, fields: object = {}) =>
  JSON.stringify({
    time: new Date(startMs + seconds * 1000),
    agent: 'demo',
    action: 'deploy',
    resource: 'dev/web',
    ...fields,
  });
const read = (seconds: number) => at(seconds, { action: 'get' });

async function compare(lines: string[], own = '', isCurrent = true, range?: object[]) {
  const map = readMap('jsonl', `ignore: [{name: reads, verb: get}]\n${own}`);
  const log = await readLog(
    lines.map((text, index) => ({ number: index + 1, text })),
    map,
  );
  const watch = reconcile(log, map, isCurrent);
  const found = range
    ? (await replayExport(cell.trust, range, watch)).result
    : await replay(cell.trust, cell.messages, watch);
  return { ...found, lines: found.actions_without_permit.map(({ line }) => line).sort() };
}

it('lets a permit excuse one action, of its own kind and in its own time', async () => {
  cell.grant(cell.ask());
  expect(await compare([at(-4)])).toMatchObject({ result: 'clean', actions: { matched: 1 } });
  const wrong = [
    at(-6),
    at(306),
    at(1, { agent: 'other' }),
    at(1, { action: 'drop' }),
    at(1, { resource: 'dev/web/db' }),
  ];
  expect(await compare([...wrong, at(2), at(3)])).toMatchObject({
    result: 'discrepancies',
    lines: [1, 2, 3, 4, 5, 7],
  });
});

it('lets a lease excuse any number, until it ends', async () => {
  const releases = [cell.grant(cell.ask({ credential: 'demo-token' })).release];
  cell.write('custody', {
    type: 'lease.granted',
    payload: { releases, expires_ms: startMs + 60_000 },
  });
  cell.write('custody', {
    type: 'lease.renewed',
    payload: { releases, expires_ms: startMs + 900_000 },
  });
  cell.clock.advance(400_000);
  cell.write('custody', { type: 'lease.ended', payload: { releases, reason: 'revoked' } });
  expect(
    (await compare([...Array.from({ length: 100 }, (_, index) => at(index * 4)), at(406)])).lines,
  ).toEqual([101]);
});

it("ends a permit at its agent's revocation, and nobody else's", async () => {
  const gate = (cell = new Gate());
  gate.ask();
  gate.ask({ resource: 'dev/db' });
  gate.ask({ as: 'other' });
  gate.wait(10_000);
  await gate.stop({ kind: 'revoke', target: { type: 'agent', id: 'demo' } });
  const calls = [at(9), at(20, { resource: 'dev/db' }), at(20, { agent: 'other' })];
  expect((await compare(calls)).actions_without_permit).toMatchObject([
    { line: 2, why: expect.stringContaining('valid at that time') },
  ]);
});

it('judges by a range only what falls within it', async () => {
  cell.grant(cell.ask());
  seal(cell);
  cell.clock.advance(600_000);
  const from = { sequence: cell.messages.length + 1 };
  cell.grant(cell.ask());
  cell.clock.advance(60_000);
  cell.refuse(cell.ask());
  seal(cell);
  const range = await exportOf(cell, { from });
  expect(await compare([at(1), at(601), at(602)], '', false, range)).toMatchObject({
    lines: [3],
    actions: { matched: 1, beyond_export: 1 },
    notes: [expect.stringContaining('is a range'), expect.stringContaining('runs from')],
  });
});

it('holds a call to the release that it names', async () => {
  const { release } = cell.grant(cell.ask());
  const denied = cell.ask();
  cell.refuse(denied);
  expect(
    (
      await compare([
        at(1),
        at(2, { release: denied.release }),
        at(3, { release, resource: 'dev/db' }),
        at(4, { release }),
        at(5, { release }),
      ])
    ).lines,
  ).toEqual([1, 2, 3, 5]);
});

it('counts a call once, and a failed attempt as no action', async () => {
  cell.grant(cell.ask());
  const found = await compare([
    at(1, { call_id: 1 }),
    at(2, { call_id: 1, status: 'failed' }),
    at(3, { call_id: 2 }),
    at(4, { call_id: 2 }),
    at(5, { agent: 'other', status: 'denied' }),
  ]);
  expect(found).toMatchObject({
    result: 'clean',
    actions: { compared: 1, failed_attempts: 2 },
    attempts_without_permit: [{ line: 5 }],
  });
});

it('lists a permit with no outcome only if the log covers its time and its resource', async () => {
  const idle = cell.grant(cell.ask());
  cell.grant(cell.ask({ resource: 'prod/web' }));
  cell.send('demo', { kind: 'report', release: cell.grant(cell.ask()).release, status: 'failed' });
  cell.clock.advance(600_000);
  cell.refuse(cell.ask());
  expect(await compare([read(-1), read(301)], 'scope: dev/**', false)).toMatchObject({
    result: 'discrepancies',
    permits: { reported_only: 1, out_of_scope: 1 },
    permits_without_outcome: [{ id: idle.release }],
    ignored: [{ rule: 'reads', calls: 2 }],
  });
  expect(await compare([read(-1), read(299)], 'scope: dev/**', false)).toMatchObject({
    result: 'nothing_compared',
    permits: { at_the_edges: 1 },
  });
});

it('passes nothing that it could not read or that is later than the export', async () => {
  cell.grant(cell.ask());
  const pretty = JSON.stringify(JSON.parse(at(1)), null, 2).split('\n');
  expect(
    await compare(['{', '{"cut', at(1, { time: '2027-01-02T08:00:00' }), ...pretty]),
  ).toMatchObject({
    result: 'incomplete',
    actions: { matched: 1 },
    unreadable: {
      lines: [{ line: 1 }, { line: 2 }, { line: 3, why: expect.stringContaining('zone') }],
    },
  });
  expect(await compare([at(1), at(900)], '', false)).toMatchObject({
    result: 'incomplete',
    actions: { beyond_export: 1 },
  });
});

it("translates by the map, and gives the lines of a map's mistakes", () => {
  const map = readMap(
    'kubernetes',
    "resources: [{object: '*/deployments.apps/*', resource: $1/$2}]",
  );
  expect(map.translate({ identity: 'a', verb: 'b', object: 'prod/deployments.apps/web' })).toEqual({
    agent: 'a',
    action: 'b',
    resource: 'prod/web',
  });
  expect(() => readMap('vault', '\nagents: [{identity: a-*, agent: $2}]')).toThrow(/line 2.*no \*/);
  expect(() => readMap('vault', 'ignore: [{name: all}]')).toThrow('needs an identity');
});
