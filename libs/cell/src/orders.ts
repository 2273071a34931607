import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { randomHex } from '@aegis/evidence';
import { FolderShelf, SHELVED } from '@aegis/ledger/files';
import { WRITERS, type RecoveryOrder, type ServiceName } from '@aegis/protocol';
import { CellError } from './error.ts';
import { isCreated } from './folder.ts';
import { cellPaths, type CellPaths } from './paths.ts';
import { INDEX_DIR, SHELF_DIR } from './settings.ts';
import { takeLock, type Lock } from './supervisor/lock.ts';

const ANCHORED = ['signer-aegis', 'custody'] as const;
const SIGNERS = ['signer-cortex', 'signer-aegis'] as const;

/**
 * Accepts a ledger that was put back from an older copy. At its next start the cell rebuilds every index,
 * records the restore, ends every lease and stays frozen. Returns the last sequence that it knew.
 */
export function acceptRestore(dir: string): Promise<number> {
  return whileStopped(dir, orderRestore);
}

/** As `acceptRestore`, for one who holds the cell's lock. */
export function orderRestore(paths: CellPaths): number {
  const shelves = ANCHORED.map((service) => shelfOf(paths, service));
  // With no head, the cell has not run since the last order, which alone still knows it.
  const heads = shelves.map(
    (shelf) =>
      (shelf.get(SHELVED.head) as { sequence: number } | undefined)?.sequence ??
      (shelf.get(SHELVED.restore) as { lost_through: number } | undefined)?.lost_through ??
      0,
  );
  const order = { id: randomHex(16), lost_through: Math.max(...heads) };
  // The order first: a crash in between must not leave a cell that accepts the loss and says nothing.
  for (const shelf of shelves) shelf.set(SHELVED.restore, order);
  for (const service of WRITERS)
    rmSync(join(paths.serviceDir(service), INDEX_DIR), { recursive: true, force: true });
  for (const shelf of shelves) shelf.delete(SHELVED.head);
  return order.lost_through;
}

/** Orders both signers to give an operator a new key at the cell's next start. Returns the order's id. */
export function orderRecovery(dir: string, order: Omit<RecoveryOrder, 'id'>): Promise<string> {
  return whileStopped(dir, (paths) => {
    const id = randomHex(16);
    for (const service of SIGNERS) shelfOf(paths, service).set(SHELVED.recovery, { id, ...order });
    return id;
  });
}

/** Undefined until the AEGIS-key signer has carried the order out or refused it. */
export function recoveryOutcome(dir: string, id: string): { refusal?: string } | undefined {
  const outcome = shelfOf(cellPaths(dir), 'signer-aegis').get(SHELVED.recoveryOutcome) as
    { id: string; refusal?: string } | undefined;
  return outcome?.id === id ? outcome : undefined;
}

export async function whileStopped<T>(
  dir: string,
  task: (paths: CellPaths, lock: Lock) => T | Promise<T>,
): Promise<T> {
  const paths = cellPaths(dir);
  if (!isCreated(paths)) throw new CellError('not_a_cell', `There is no cell in ${paths.dir}.`);
  const lock = await takeLock(paths.runDir);
  if (!lock)
    throw new CellError('already_running', `The cell in ${paths.dir} is running. Stop it first.`);
  try {
    return await task(paths, lock);
  } finally {
    lock.release();
  }
}

export function shelfOf(paths: CellPaths, service: ServiceName): FolderShelf {
  return new FolderShelf(join(paths.serviceDir(service), SHELF_DIR));
}
