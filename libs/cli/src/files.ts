import { closeSync, lstatSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { CliError } from './errors.ts';

export const PRIVATE_FILE = 0o600;

/** Fails now if writing would fail later, and leaves the file as it was. */
export function checkWritable(path: string): void {
  try {
    const existed = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
    closeSync(openSync(path, 'a', PRIVATE_FILE));
    if (!existed) rmSync(path);
  } catch (error) {
    throw fileError('write', path, error);
  }
}

/** @param flag `wx` refuses to replace a file. */
export function writeOutput(
  path: string,
  content: string | Uint8Array,
  flag: 'w' | 'wx' = 'w',
  mode = PRIVATE_FILE,
): void {
  try {
    writeFileSync(path, content, { flag, mode });
  } catch (error) {
    throw fileError('write', path, error);
  }
}

export function fileError(verb: 'read' | 'write', path: string, error: unknown): CliError {
  const { code, errno = 0, message } = error as NodeJS.ErrnoException;
  const cause = code === 'EISDIR' ? 'it is a folder' : getSystemErrorMap().get(errno)?.[1];
  return new CliError('bad_file', `cannot ${verb} ${path}: ${cause ?? message}`);
}
