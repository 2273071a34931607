import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { defineLens, readProfile } from '@aegis/sdk';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { listen } from '../libs/swarm/testing/index.ts';
import { eventually, TestCell, times } from './support/cell.ts';
import { cliJson, runCli } from './support/cli.ts';
import { policyWith, whileLensRuns } from './support/lens.ts';

const cell = new TestCell();
let demo;
const aegis = (code: number, ...args: string[]) =>
  cliJson<ReturnType<typeof JSON.parse>>(cell, code, ...args);
const refund = (resource: string, params = {}) => demo.ask({ action: 'refund', resource, params });

beforeAll(async () => {
  await cell.up();
  demo = await cell.connect(await readProfile(cell.paths.dir, 'demo'));
  await aegis(0, 'lens', 'add', 'hook');
});
afterAll(() => cell.remove());

test('a cell with no model runs no swarm, and says how to get one', async () => {
  expect((await cell.services()).map(({ name }) => name)).not.toContain('lens-swarm');
  writeFileSync(join(cell.paths.dir, 'report.txt'), 'The exit is shut.');
  const { error } = await aegis(2, 'assess', 'report.txt');
  expect(error).toMatchObject({
    code: 'no_model',
    message: expect.stringContaining('AEGIS_MODEL_URL'),
  });
});

test('a lens in code is given just its releases, until it is revoked', async () => {
  const { url, trust, key } = await cell.enrol('fraud', 'lenses');
  await cell.applyPolicy(policyWith('fraud', 'hook'));
  const seen = [];
  const judge = (release) => {
    seen.push(release);
    if (release.params.amount === undefined) throw new Error('no amount');
    return release.params.amount > 500
      ? { vote: 'deny', reasons: ['over 500'] }
      : { vote: 'approve' };
  };
  const ended = defineLens({ name: 'fraud', judge, concurrency: 4 })
    .run({ url, trust, key })
    .catch((error) => error);

  await refund('dev/other');
  const small = await refund('fraud/a', { amount: 5, card: 'four-one-one-one' });
  expect(small.outcome).toBe('permitted');
  expect(seen).toMatchObject([
    { id: small.id, agent: 'demo', attachments: [{ name: 'params.card' }] },
  ]);
  expect(seen[0].params).toEqual({ amount: 5 });
  const large = await refund('fraud/a', { amount: 501 });
  expect(large).toMatchObject({
    outcome: 'denied',
    reasons: expect.arrayContaining(['fraud: over 500']),
  });
  expect((await refund('fraud/a')).reasons).toContain('fraud (error): no amount');
  const many = await times(30, (amount) => refund('fraud/many', { amount }));
  expect(many.map(({ outcome }) => outcome)).toEqual(Array(30).fill('permitted'));
  expect(seen).toHaveLength(33);

  expect((await runCli(cell, ['show', large.id])).stdout).toMatch(/fraud +deny +over 500/);
  await eventually(async () => {
    const { releases } = await cell.admin.past.releases({ outcome: 'denied' });
    expect(releases.at(-1).verdicts).toMatchObject({ fraud: 'deny' });
  });
  const asLens = await cell.connect({ url, trust, key, agent: 'fraud' }, { transport: 'http' });
  await expect(asLens.show(small.id)).rejects.toMatchObject({ code: 'forbidden' });

  await aegis(0, 'revoke', 'lens', 'fraud');
  expect((await refund('fraud/a', { amount: 5 })).outcome).toBe('denied');
  expect(await ended).toMatchObject({ code: 'revoked' });
  expect(seen).toHaveLength(33);
});

test('aegis lens run asks a webhook, about releases that waited for it too', async () => {
  const waiting = await demo.ask({
    action: 'refund',
    resource: 'hook/a',
    params: { vote: 'approve' },
    waitMs: 0,
  });
  expect(waiting).toMatchObject({ outcome: 'pending', waiting_for: 'services' });
  expect(await cell.admin.pending()).toEqual([]);
  const webhook = await listen(async (request, response) => {
    response.end(JSON.stringify((await json(request)).params));
  });
  const code = await whileLensRuns(cell, ['hook', '--webhook', webhook.url], async () => {
    expect((await demo.wait(waiting.id)).outcome).toBe('permitted');
    expect((await refund('hook/a', { vote: 'yes' })).reasons[0]).toContain('malformed');
  }).finally(() => webhook.close());
  expect(code).toBe(0);
});

test("a draft is simulated on the running cell, with its lenses' verdicts", async () => {
  const draft = policyWith('fraud', 'hook').replace('[policy, hook]', '[policy]');
  writeFileSync(join(cell.paths.dir, 'draft.yaml'), draft);
  expect((await aegis(0, 'policy', 'simulate', 'draft.yaml')).changes).toMatchObject([
    { kind: 'now_permitted', resource: 'hook/a' },
  ]);
});

test('a lens is removed once no tier names it, and the audit passes', async () => {
  expect((await aegis(1, 'lens', 'remove', 'hook')).reasons.join()).toContain('the policy names');
  await cell.applyPolicy(policyWith());
  await aegis(0, 'lens', 'remove', 'hook');
  expect(await aegis(0, 'lens', 'list')).toMatchObject([{ name: 'fraud' }]);
  expect(await aegis(0, 'audit')).toMatchObject({ result: 'clean' });
});
