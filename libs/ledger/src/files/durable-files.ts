import {
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_DIR = 0o700;

/** Replaces a file so that a reader, or a crash, finds the old content or the new. */
export function saveFile(path: string, content: string | Uint8Array, mode = PRIVATE_FILE): void {
  const draft = `${path}.${process.pid}.tmp`;
  makeDir(dirname(path));
  writeFileSync(draft, content, { mode, flush: true });
  renameDurably(draft, path);
}

export function saveJson(path: string, value: unknown): void {
  saveFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Reads a file that `saveJson` wrote; undefined when there is none. */
export function loadJson(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export function renameDurably(from: string, to: string): void {
  renameSync(from, to);
  const folder = openSync(dirname(to), 'r');
  fsyncSync(folder);
  closeSync(folder);
}

export function makeDir(path: string): void {
  mkdirSync(path, { recursive: true, mode: PRIVATE_DIR });
}
