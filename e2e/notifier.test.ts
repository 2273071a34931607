import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { readProfile } from '@aegis/sdk';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { eventually, TestCell, times } from './support/cell.ts';
import { runCli } from './support/cli.ts';

const POLICY = `
version: 1
tiers:
  automatic: {}
  reviewed: { people: 1 }
  hurried: { people: 1, expires: 1s }
rules:
  - { name: dev, resources: dev/**, tier: automatic }
  - { name: prod, resources: prod/**, tier: reviewed }
  - { name: hurried, resources: hurried/**, tier: hurried }
  - { name: administration, who: admin, resources: aegis/**, tier: automatic }
`;
const SECRET_PATH = 'hook-path-that-is-secret';

const cell = new TestCell();
const texts = [];
const attemptsMs = [];
let isLimiting = false;
let demo;
const webhook = createServer(async (request, response) => {
  const { text } = await json(request);
  attemptsMs.push(Date.now());
  if (isLimiting) response.writeHead(429, { 'retry-after': '3' });
  else texts.push(text);
  response.end();
});

beforeAll(async () => {
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('AEGIS_WEBHOOK_URL', `http://127.0.0.1:${webhook.address().port}/${SECRET_PATH}`);
  vi.stubEnv('AEGIS_PUBLIC_URL', 'https://aegis.example.com/');
  await cell.up();
  await cell.untilReady();
  await cell.applyPolicy(POLICY);
  demo = await cell.connect(await readProfile(cell.paths.dir, 'demo'));
});

afterAll(async () => {
  await cell.remove();
  webhook.close();
  vi.unstubAllEnvs();
});

const linesWith = (words) =>
  texts.flatMap((text) => text.split('\n')).filter((line) => line.includes(words));
const announced = (...phrases) =>
  eventually(() => {
    for (const phrase of phrases) expect(texts.join('\n')).toContain(phrase);
  });
const ask = (resource, action = 'deploy') => demo.ask({ action, resource });

test('approvals, their ends, freezes, rollbacks and a burst of severs are announced', async () => {
  await demo.release({ action: 'deploy', resource: 'dev/web', set: 1 });
  const [approved, rejected] = await Promise.all([ask('prod/a'), ask('prod/b', '<!channel>')]);
  await (await demo.openTether()).close();
  await times(300, async () => (await demo.openTether({ ttlMs: 2000, instance: 'pod' })).abandon());
  await announced(
    `<https://aegis.example.com/#/releases/${approved.id}|review>`,
    '`&lt;!channel&gt;`',
  );

  await cell.admin.vote(await cell.admin.show(approved.id), 'approve');
  await cell.admin.vote(await cell.admin.show(rejected.id), 'deny', 'not today');
  await ask('hurried/c');
  await cell.admin.controls.freeze({ prefixes: ['dev/cold'] }, { reason: 'an incident' });
  await cell.admin.history.rollback(
    await cell.admin.history.plan({ to: { revision: 1 }, scope: { prefixes: ['dev'] } }),
  );
  await announced(
    '*Approved*: `deploy` on `prod/a` for `demo` · by `admin`',
    '`rejected by admin: not today`',
    '*Expired*: `deploy` on `hurried/c`',
    '*Frozen*: `dev/cold` · by `admin` · `an incident`',
    '*Rolled back*: `dev` · to revision 1',
    '• `demo` · `pod`',
    'and 295 more',
  );
  expect(linesWith('Severed')).toEqual(['*Severed after going silent*: 300']);
  expect(linesWith('dev/web')).toEqual([]);
});

test('a refusing webhook and a crash lose and repeat nothing, and show no URL', async () => {
  await ask('prod/before');
  await announced('prod/before');
  isLimiting = true;
  attemptsMs.length = 0;
  await cell.admin.controls.freeze({ prefixes: ['meanwhile'] });
  await eventually(() => expect(attemptsMs).toHaveLength(2));
  expect(attemptsMs[1] - attemptsMs[0]).toBeGreaterThanOrEqual(2900);
  expect((await ask('prod/during')).outcome).toBe('pending');

  await cell.signal('notifier', 'SIGKILL');
  isLimiting = false;
  await announced('meanwhile', 'prod/during');
  for (const words of ['prod/before', 'meanwhile', 'prod/during', 'Rolled back'])
    expect(linesWith(words)).toHaveLength(1);
  expect(cell.filesHolding('the webhook answered 429')).toHaveLength(1);
  expect(cell.filesHolding(SECRET_PATH)).toEqual([]);
});

test('run apart, it refuses an identity that may not see everything', async () => {
  const { code, stderr } = await runCli(cell, [
    'notify',
    '--as',
    'demo',
    '--bookmark',
    'apart.json',
  ]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('auditor')]);
});
