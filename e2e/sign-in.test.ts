import { setTimeout as sleep } from 'node:timers/promises';
import { signingKeyFromSeed } from '@aegis/evidence';
import { STARTER_POLICY } from '@aegis/policy';
import { parseSignInLink } from '@aegis/protocol';
import { generateSigningKey, readProfile, type AegisClient, type SigningKey } from '@aegis/sdk';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { HttpTransport } from '../libs/sdk/src/http-transport.ts';
import { Outbox } from '../libs/sdk/src/outbox.ts';
import { eventually, TestCell, times } from './support/cell.ts';
import { cliJson } from './support/cli.ts';

const cell = new TestCell();
const operators: Record<string, AegisClient> = {};
let demo: AegisClient;

const clientOf = (agent: string, key: SigningKey) =>
  cell.connect({ url: cell.url, trust: cell.trust, agent, key }, { transport: 'http' });

beforeAll(async () => {
  await cell.up();
  demo = await cell.connect(await readProfile(cell.paths.dir, 'demo'));
  for (const role of ['viewer', 'approver', 'sre']) {
    await cliJson(cell, 0, 'operator', 'add', role, '--role', role);
    operators[role] = await cell.connect(await readProfile(cell.paths.dir, role));
  }
});
afterAll(() => cell.remove());

/** As the page does it. */
async function spend(link: string): Promise<{ browser: AegisClient; key: string }> {
  const { agent, seed } = parseSignInLink(new URL(link).hash)!;
  const http = new HttpTransport(cell.url);
  const identity = {
    cell: cell.trust.cell,
    agent,
    key: signingKeyFromSeed(seed),
    timeoutMs: 20_000,
  };
  const key = generateSigningKey();
  await new Outbox(identity, http)
    .query({ kind: 'sign_in', key: key.publicKey })
    .finally(() => http.close());
  return { browser: await clientOf(agent, key), key: key.publicKey };
}

const signIn = async (operator: AegisClient, ttlMs?: number) =>
  spend((await operator.signIns.invite(cell.url, ttlMs)).link);
const waiting = async () =>
  cell.admin.show((await demo.ask({ action: 'deploy', resource: 'prod/web' })).id);
const refusal = (code: string, text = '') => ({ code, message: expect.stringContaining(text) });

it('lets one of many spend a link, whose own key can read nothing', async () => {
  const { sign_in_url } = await cliJson<{ sign_in_url: string }>(cell, 0, 'console');
  const asLink = await clientOf('admin', signingKeyFromSeed(sign_in_url.slice(-64)));
  await expect(asLink.pending()).rejects.toMatchObject(refusal('forbidden'));
  const results = await times(8, () =>
    spend(sign_in_url).then(
      () => 'in',
      ({ code }) => code,
    ),
  );
  expect(results.sort()).toEqual([...Array(7).fill('conflict'), 'in']);
  await expect(demo.signIns.invite(cell.url)).rejects.toMatchObject(refusal('forbidden'));
});

it.each([
  ['viewer', false, false],
  ['approver', true, false],
  ['sre', false, true],
])('holds the %s to its role, with its own key and in a browser', async (role, votes, stops) => {
  const outcomeOf = (call: Promise<unknown>) =>
    call.then(
      () => true,
      ({ code }) => code !== 'forbidden' && code,
    );
  for (const client of [operators[role]!, (await signIn(operators[role]!)).browser]) {
    expect(await outcomeOf(client.state())).toBe(true);
    expect(await outcomeOf(client.vote(await waiting(), 'approve'))).toBe(votes);
    expect(await outcomeOf(client.controls.freeze({ prefixes: ['unused'] }))).toBe(stops);
    expect(await outcomeOf(client.ask({ action: 'configure', resource: 'aegis/agents/x' }))).toBe(
      false,
    );
  }
});

it('gives a browser no credential, no configuration and no further link', async () => {
  const { browser } = await signIn(cell.admin);
  const ask = { action: 'deploy', resource: 'dev/web', credential: 'demo-token' };
  for (const call of [
    () => browser.ask(ask),
    () => browser.ask({ action: 'configure', resource: 'aegis/operators/x', set: {} }),
    () => browser.signIns.invite(cell.url),
  ])
    await expect(call()).rejects.toMatchObject(refusal('forbidden', "a browser's key"));
  expect((await browser.show((await cell.admin.release(ask)).id)).credential).toBeUndefined();
});

it('ends a sign-in at its time, at a sign-out, and with the key that made it', async () => {
  const brief = await signIn(cell.admin, 1000);
  await sleep(1100);
  await expect(brief.browser.pending()).rejects.toMatchObject(refusal('revoked', 'expired'));

  const { browser } = await signIn(cell.admin);
  const { link } = await cell.admin.signIns.invite(cell.url);
  await cliJson(cell, 0, 'sign-out');
  await expect(browser.pending()).rejects.toMatchObject(refusal('revoked', 'signed out'));
  await expect(spend(link)).rejects.toMatchObject(refusal('revoked'));

  const watching = await signIn(operators.viewer!);
  const { key } = await readProfile(cell.paths.dir, 'viewer');
  await cell.admin.controls.revoke({ type: 'key', id: key.publicKey });
  await eventually(() =>
    expect(watching.browser.pending()).rejects.toMatchObject(refusal('revoked', 'revoked')),
  );
});

it('works where aegis/** needs two people, and counts a browser as its operator', async () => {
  const policy = STARTER_POLICY.replace(/(\[aegis\/\*\*\]\s+tier:) automatic/, '$1 reviewed');
  await cell.applyPolicy(policy);
  const { browser } = await signIn(cell.admin);
  const { id, outcome } = await browser.history.tag('before', 0);
  expect(outcome).toBe('pending');
  const shown = await browser.show(id);
  for (const same of [cell.admin, (await signIn(cell.admin)).browser])
    await expect(same.vote(shown, 'approve')).rejects.toMatchObject(
      refusal('forbidden', 'own request'),
    );
  await browser.signIns.end();
  await (await signIn(operators.approver!)).browser.vote(shown, 'approve');
  expect((await cell.admin.wait(id)).outcome).toBe('permitted');
});

it('refuses roles that would leave nobody to change the policy', async () => {
  const { reasons } = await cliJson<{ reasons: string[] }>(
    cell,
    1,
    'operator',
    'add',
    'admin',
    '--role',
    'sre',
  );
  expect(reasons.join()).toContain('nobody could change the policy');
});
