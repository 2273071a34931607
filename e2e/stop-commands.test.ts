import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { signingKeyFromSeed } from '@aegis/evidence';
import { FolderShelf } from '@aegis/ledger/files';
import { STARTER_POLICY } from '@aegis/policy';
import { custodySealingKey } from '@aegis/protocol';
import { connect } from '@aegis/sdk';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually, ROOT, run, TestCell } from './support/cell.ts';
import { cliJson } from './support/cli.ts';

const cell = new TestCell();
const { dir, trustFile } = cell.paths;
const trust = () => JSON.parse(readFileSync(trustFile, 'utf8'));
const administeredBy = (who, tier) =>
  STARTER_POLICY.replace(
    /who: \[admin\](\s+resources: \[aegis\/\*\*\]\s+)tier: automatic/,
    `who: [${who}]$1tier: ${tier}`,
  );

beforeAll(() => cell.up());
afterAll(() => cell.remove());

test('a suspended exec suspends its command, and resumes it', async () => {
  const words = 'exec run dev/job --credential demo-token --env TOKEN -- sh -c'.split(' ');
  const script = 'echo $$; read -r line; exit 7';
  const exec = spawn(process.execPath, [
    join(ROOT, 'dist/aegis.js'),
    '--dir',
    dir,
    ...words,
    script,
  ]);
  onTestFinished(() => void exec.kill('SIGKILL'));
  const [pid] = await once(createInterface(exec.stdout), 'line');
  exec.kill('SIGTSTP');
  await expect
    .poll(async () => (await run('ps', ['-o', 'stat=', '-p', `${pid},${exec.pid}`])).stdout, {
      timeout: 10_000,
    })
    .toMatch(/^T.*\nT/);
  exec.stdin.end();
  exec.kill('SIGCONT');
  expect((await once(exec, 'exit'))[0]).toBe(7);
});

test('rotations that are approved later reach the trust file, and a rejected one does not', async () => {
  const second = await cell.connect(await cell.enrol('second-operator', 'operators'));
  await cell.applyPolicy(administeredBy('admin', 'reviewed'));
  const decide = async ({ id }, vote) => {
    await second.vote(await second.show(id), vote);
    await second.wait(id);
  };
  const before = trust();
  const [rejected, signer] = await Promise.all(
    ['custody', 'signer-aegis'].map((service) => cliJson(cell, 3, 'rotate', service)),
  );
  await decide(rejected, 'deny');
  const custody = await cliJson(cell, 3, 'rotate', 'custody');
  expect([custody.trust_updated, trust()]).toEqual([false, before]);

  for (const rotation of [signer, custody]) await decide(rotation, 'approve');
  await cell.untilReady();
  expect(await cliJson(cell, 0, 'status')).toMatchObject({ trust_updated: true });
  const seed = new FolderShelf(join(cell.paths.serviceDir('custody'), 'shelf')).get(
    `key-${custody.key}`,
  );
  expect(trust().lineage).toMatchObject([{ keys: { aegis: signer.key } }]);
  expect(trust().custody_sealing_key).toBe(custodySealingKey(signingKeyFromSeed(seed)).publicKey);
  expect(readdirSync(join(dir, 'rotations'))).toEqual([]);
});

test('recover --policy lets a new operator in when the policy names only a revoked one', async () => {
  await cell.admin.controls.revoke({ type: 'operator', id: 'admin' });
  await cell.down();
  const source = administeredBy('successor', 'automatic');
  writeFileSync(join(dir, 'rescue.yaml'), `\uFEFF${source.replaceAll('\n', '\r\n')}`);
  await cliJson(cell, 0, 'recover', 'successor', '--policy', 'rescue.yaml');

  const successor = await connect({ dir, agent: 'successor' });
  onTestFinished(() => successor.close());
  const { resources } = await eventually(() => successor.state({ prefix: 'aegis/policy' }));
  expect(resources['aegis/policy']).toEqual({ source });
  expect(await successor.history.tag('rescued', 1)).toMatchObject({ outcome: 'permitted' });
  expect(await cliJson(cell, 1, 'state', '--as', 'admin')).toMatchObject({
    error: { code: 'revoked' },
  });
  const { rows } = await successor.past.sql("SELECT count() FROM controls WHERE event = 'recover'");
  expect(rows).toEqual([['1']]);
});
