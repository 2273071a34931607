import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, ROOT, run, TestCell } from './support/cell.ts';

const VENV = join(ROOT, '.cache/python-client');
const PYTHON = join(VENV, 'bin/python');
const cell = new TestCell();

beforeAll(async () => {
  await run('python3', ['-m', 'venv', VENV]);
  await run(PYTHON, ['-m', 'pip', 'install', '--quiet', 'cryptography>=40']);
  await cell.up();
});
afterAll(() => cell.remove());

const client = (resource) =>
  run(PYTHON, [join(ROOT, 'examples/python-client/client.py'), 'deploy', resource], {
    env: { ...process.env, AEGIS_DIR: cell.paths.dir },
  });

test('the Python client acts and reports when permitted, after waiting for a person if need be', async () => {
  const approval = eventually(async () => {
    const [{ id }] = await cell.admin.pending();
    await cell.admin.vote(await cell.admin.show(id), 'approve');
  });
  const [outputs] = await Promise.all([
    Promise.all(['dev/café', 'prod/web'].map(client)),
    approval,
  ]);
  for (const { stdout } of outputs) {
    const shown = await cell.admin.show(stdout.trim().split(' ')[1]);
    expect(shown).toMatchObject({ outcome: 'permitted', report: { status: 'done' } });
  }
});

test.each([
  ['other/web', 'denied: no rule lets'],
  ['dev/../web', '".." segment'],
])('it does not act on %s, and says why', async (resource, words) => {
  await expect(client(resource)).rejects.toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
});
