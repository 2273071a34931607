import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { bundle } from '../tools/bundle.mjs';
import { eventually, ROOT, run, TestCell } from './support/cell.ts';

const cell = new TestCell();
const bin = join(cell.paths.dir, 'bin');
const env = {
  ...process.env,
  AEGIS_DIR: cell.paths.dir,
  PATH: `${bin}:${process.env.PATH}`,
  PORT: '0',
};

beforeAll(async () => {
  await cell.up();
  mkdirSync(bin);
  symlinkSync(join(ROOT, 'dist/aegis.js'), join(bin, 'aegis'));
});
afterAll(() => cell.remove());

const approveNext = () =>
  eventually(async () => {
    const [{ id }] = await cell.admin.pending();
    await cell.admin.vote(await cell.admin.show(id), 'approve');
  });

test('the fleet service scales once, and only when it may', async () => {
  const [program] = await bundle({
    entryPoints: ['examples/fleet-service/main.ts'],
    outfile: '.cache/fleet-service.mjs',
  });
  const service = spawn(process.execPath, [program], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void service.kill());
  const url = String((await once(service.stdout, 'data'))[0]).trim();
  let log = '';
  service.stdout.on('data', (text) => (log += text));
  const scale = async (resource) => {
    const headers = { 'content-type': 'application/json', 'idempotency-key': resource };
    return (await fetch(`${url}/${resource}`, { method: 'PUT', headers, body: '{"replicas":3}' }))
      .status;
  };
  for (const [resource, status] of [
    ['dev/api', 200],
    ['dev/api', 200],
    ['other/api', 403],
    ['prod/api', 202],
  ])
    expect(await scale(resource)).toBe(status);
  await approveNext();
  expect(await scale('prod/api')).toBe(200);
  service.kill();
  await once(service, 'close');
  expect(log).toBe('scaling dev/api to 3\nscaling prod/api to 3\n');
  expect((await cell.admin.state()).resources['prod/api']).toEqual({ replicas: 3 });
});

test('the deploy script waits for approval, and deploys once', async () => {
  const deploy = () =>
    run(join(ROOT, 'examples/deploy-script/deploy.sh'), ['prod/web', '1.4.2'], { env });
  const [{ stdout, stderr }] = await Promise.all([deploy(), approveNext()]);
  expect([stdout, stderr]).toEqual([
    'rolled out 1.4.2 to prod/web\n',
    expect.stringContaining('✓ active'),
  ]);
  expect(await cell.admin.controls.leases()).toEqual([]);
  await expect(deploy()).rejects.toMatchObject({ code: 125, stdout: '' });
});
