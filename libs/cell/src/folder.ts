import { chmodSync, existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CellError } from './error.ts';
import { PRIVATE_DIR, makeDir, renameDurably } from '@aegis/ledger/files';
import { type CellPaths, cellPaths } from './paths.ts';

// The first file in a new cell's folder. Renaming it commits the creation.
const CREATING = 'aegis-cell.creating';
const CREATED = 'aegis-cell.created';

// What a file manager or a freshly mounted volume leaves in a folder that is otherwise empty.
export const LITTER = ['.DS_Store', 'lost+found'];

/** Marks a missing or empty folder as a cell's. Any other folder that is no cell is left untouched. */
export function claimFolder(dir: string): CellPaths {
  const paths = cellPaths(dir);
  if (statSync(paths.dir, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new CellError('not_a_cell', `${paths.dir} is a file, and a cell needs a folder.`);
  }
  makeDir(paths.dir);
  const foundEntry = readdirSync(paths.dir).find((name) => !LITTER.includes(name));
  if (foundEntry === undefined) {
    writeFileSync(join(paths.dir, CREATING), '', { flush: true });
  } else if (!isClaimed(paths)) {
    throw new CellError(
      'not_a_cell',
      `${paths.dir} holds other files (such as ${JSON.stringify(foundEntry)}) and no cell. Name a new or empty folder.`,
    );
  }
  chmodSync(paths.dir, PRIVATE_DIR);
  writeFileSync(join(paths.dir, '.gitignore'), '*\n');
  makeDir(paths.logsDir);
  makeDir(paths.runDir);
  return paths;
}

export function isClaimed(paths: CellPaths): boolean {
  // In this order, a concurrent rename cannot hide both markers.
  return existsSync(join(paths.dir, CREATING)) || isCreated(paths);
}

export function isCreated(paths: CellPaths): boolean {
  return existsSync(join(paths.dir, CREATED));
}

export function markCreated(paths: CellPaths): void {
  renameDurably(join(paths.dir, CREATING), join(paths.dir, CREATED));
}
