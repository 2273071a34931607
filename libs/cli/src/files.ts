import { closeSync, lstatSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { FileError } from '@aegis/verifier';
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
  return new CliError('bad_file', new FileError(verb, path, error).message);
}

/** A slip of the keyboard must not put the output in place of a key or the evidence. */
export function refuseToReplace(output: string, inputs: (string | undefined)[]): void {
  const target = identityOf(output);
  const input = target && inputs.find((path) => path !== undefined && identityOf(path) === target);
  if (!input) return;
  throw new CliError(
    'usage',
    `writing ${output} would replace ${input}, which this command reads`,
    {
      hint: 'Choose another name for the output.',
    },
  );
}

function identityOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}
