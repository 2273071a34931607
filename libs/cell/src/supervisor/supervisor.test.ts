import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { restartDelayMs } from './child.ts';
import { takeLock } from './lock.ts';
import { MAX_LOG_BYTES, appendLog, lastWords } from './log.ts';
import { identify, isAlive, startFromPs, terminate } from './process.ts';
import { Supervisor } from './supervisor.ts';

let dir;
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), 'aegis-test-'))));
afterEach(() => rmSync(dir, { recursive: true }));

async function bystander(script = '') {
  const program = `${script}; console.log(); setInterval(() => {}, 1000)`;
  const child = spawn(process.execPath, ['-e', program]);
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return child;
}

test('a start fails with a program that refuses to run, unless that is optional', async () => {
  const start = (optional) => {
    const spec = {
      name: 'one',
      command: ['sh', '-c', 'exit 78'],
      cwd: dir,
      logFile: join(dir, 'log'),
      readyUrl: '',
      optional,
    };
    const supervisor = new Supervisor([spec], { onChange() {}, onProgress() {} });
    return supervisor.start(['one'], new AbortController().signal);
  };
  await expect(start(false)).rejects.toMatchObject({ code: 'start_failed' });
  await expect(start(true)).resolves.toBeUndefined();
});

test('the lock has one holder at a time', async () => {
  const locks = (await Promise.all([takeLock(dir), takeLock(dir)])).filter(Boolean);
  expect(locks).toHaveLength(1);
  locks[0].release();
  expect(await takeLock(dir)).toBeDefined();
  expect(readdirSync(dir)).toEqual(['supervisor.2.json']);
});

test("taking over ends a dead holder's children, and spares a recycled pid", async () => {
  const [orphan, stranger] = [identify((await bystander()).pid), identify((await bystander()).pid)];
  const recycled = { pid: stranger.pid, started: 'earlier' };
  const children = [orphan, recycled].map((process) => ({ name: 'quorum', process }));
  writeFileSync(join(dir, 'supervisor.7.json'), JSON.stringify({ supervisor: recycled, children }));
  expect((await takeLock(dir)).foundOrphans).toBe(true);
  expect([isAlive(orphan), isAlive(stranger)]).toEqual([false, true]);
});

test('a process that ignores SIGTERM is killed', async () => {
  const child = await bystander("process.on('SIGTERM', () => {})");
  const exit = once(child, 'exit');
  await terminate(identify(child.pid), 100);
  expect(await exit).toEqual([null, 'SIGKILL']);
});

test('ps, which macOS uses, tells a live process from one that has gone', async () => {
  const child = await bystander();
  expect(startFromPs(child.pid)).toMatch(/\d\d:\d\d:\d\d \d{4}$/);
  child.kill();
  await once(child, 'exit');
  expect(startFromPs(child.pid)).toBeUndefined();
});

test('restarts begin at once and back off to a ceiling', () => {
  expect([0, 1, 2, 3, 2000].map(restartDelayMs)).toEqual([0, 250, 500, 1000, 10_000]);
});

test('a log keeps two files at most', () => {
  const file = join(dir, 'quorum.log');
  for (const letter of 'ab') appendLog(file, letter.repeat(MAX_LOG_BYTES));
  appendLog(file, 'c');
  expect(readdirSync(dir)).toEqual(['quorum.log', 'quorum.log.1']);
  expect([readFileSync(file, 'utf8'), readFileSync(`${file}.1`, 'utf8')[0]]).toEqual(['c', 'b']);
});

test.each([
  ['{"msg":"started"}\n{"msg":"the ledger was cut"}\n', 'the ledger was cut'],
  ['main.js:1\n\nTypeError: no\n    at main.js:1\n\nNode.js v20.20.0\n', 'TypeError: no'],
  ['sh: not found\n', 'sh: not found'],
  ['', undefined],
])('the last words of %j', (output, words) => {
  expect(lastWords(output)).toBe(words);
});
