import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ROOT, run } from './support/cell.ts';

const ARCHIVE = join(ROOT, '../shared/data/dfah/replay-logs.tar.gz');
const scratch = fs.mkdtempSync(join(tmpdir(), 'aegis-replay-test-'));

/** The example's own temporary folder is made in `tmp`, to see that it is removed. */
async function runExample(...args) {
  const tmp = fs.mkdtempSync(join(scratch, 'tmp-'));
  const command = ['tools/run.mjs', 'examples/replay/main.ts', ...args];
  const options = { cwd: ROOT, env: { ...process.env, TMPDIR: tmp } };
  const result = await run(process.execPath, command, options).catch((error) => error);
  expect(fs.readdirSync(tmp).filter((name) => name.startsWith('aegis-'))).toEqual([]);
  const rows = [...result.stdout.matchAll(/^(\S+)((?: +\d+){4})$/gm)].map(([, name, numbers]) => [
    name,
    numbers.trim().split(/ +/).map(Number),
  ]);
  return { ...result, code: result.code ?? 0, rows: Object.fromEntries(rows) };
}

async function archiveOf(log) {
  const dir = fs.mkdtempSync(join(scratch, 'logs-'));
  fs.writeFileSync(join(dir, 'run.json'), JSON.stringify(log));
  await run('tar', ['-czf', `${dir}.tar.gz`, '-C', dir, '.']);
  return `${dir}.tar.gz`;
}

afterAll(() => fs.rmSync(scratch, { recursive: true }));

test('the gate answers every tool call in the DFAH-Bench logs as the policy says', async (context) => {
  context.skip(!fs.existsSync(ARCHIVE), `${ARCHIVE} is absent`);
  // By folder and by text, where the example goes by the parsed logs.
  const dir = fs.mkdtempSync(join(scratch, 'logs-'));
  await run('tar', ['-xzf', ARCHIVE, '-C', dir]);
  const expected = fs.readdirSync(dir).map((model) => {
    const tools = fs.readdirSync(join(dir, model)).flatMap((file) => {
      const text = fs.readFileSync(join(dir, model, file), 'utf8');
      return /"tool_sequence": \[(.*?)\]/s.exec(text)[1].match(/\w+/g) ?? [];
    });
    const denied = tools.filter((tool) => tool === 'get_customer_profile').length;
    return [model, [tools.length - denied, tools.length - denied, denied, denied]];
  });
  expect(expected.filter(([, counts]) => counts.every((count) => count > 0))).toHaveLength(8);

  const { code, stderr, rows } = await runExample();
  expect(code, stderr).toBe(0);
  const total = [0, 1, 2, 3].map((at) => expected.reduce((sum, [, row]) => sum + row[at], 0));
  expect(rows).toEqual({ ...Object.fromEntries(expected), total });
});

test('it exits with 1 when the counts differ', async () => {
  // The policy allows tools by name, so it denies this one, which is not the tool to be denied.
  const log = { model: 'small', case_id: 'one', run_id: 0, tool_sequence: ['lookup'] };
  const { code, stdout, rows } = await runExample(await archiveOf(log));
  expect({ code, rows }).toEqual({ code: 1, rows: { small: [0, 1, 1, 0], total: [0, 1, 1, 0] } });
  expect(stdout).toContain('differ from the logs for small');
});

test('it exits with 2 and names the cause when it cannot read the logs', async () => {
  const silent = { model: 'small', case_id: 'one', run_id: 0, tool_sequence: [] };
  for (const [archive, cause] of [
    [join(scratch, 'absent.tar.gz'), /absent.tar.gz is missing/],
    [await archiveOf({ model: 'small' }), /run.json is not a DFAH-Bench log.*case_id/s],
    [await archiveOf(silent), /no log with a tool call/],
  ]) {
    expect(await runExample(archive)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(cause),
    });
  }
});
