import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { ROOT, type TestCell } from './cell.ts';

export interface Finished {
  code: number;
  stdout: string;
  stderr: string;
}

/** Runs the built command line against a cell, from the cell's folder. */
export async function runCli({ paths }: TestCell, args: string[], input = ''): Promise<Finished> {
  const argv = [join(ROOT, 'dist/aegis.js'), '--dir', paths.dir, ...args];
  const child = spawn(process.execPath, argv, { cwd: paths.dir });
  child.stdin.on('error', () => undefined).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { code, stdout, stderr };
}

/** Runs with --json, requires this exit code, and gives the one JSON value on stdout. */
export async function cliJson<T>(cell: TestCell, code: number, ...args: string[]): Promise<T> {
  const { code: actual, stdout, stderr } = await runCli(cell, ['--json', ...args]);
  expect(actual, `aegis ${args.join(' ')}\n${stdout}${stderr}`).toBe(code);
  return JSON.parse(stdout) as T;
}
