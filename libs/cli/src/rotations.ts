import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cellPaths } from '@aegis/cell';
import { parseTrust } from '@aegis/evidence';
import { FolderShelf, saveJson } from '@aegis/ledger/files';
import type { AegisClient, AegisError } from '@aegis/sdk';
import type { Context } from './context.ts';
import type { Line } from './terminal/text.ts';

/** A rotation that was asked for from this folder, and that the trust file has yet to follow. */
interface Rotation {
  operator: string;
  /** Custody's next one. The release is permitted only if custody vouched for it. */
  sealingKey: string | undefined;
}

export function noteRotation(
  { dir, identity }: Context,
  release: string,
  sealingKey: string | undefined,
): void {
  new FolderShelf(notesDir(dir)).set(release, { operator: identity, sealingKey });
}

/**
 * Puts in the trust file each noted rotation that has been permitted. Returns whether the file changed.
 * @param reader An operator to look as; by default each rotation's own.
 */
export async function finishRotations(context: Context, reader?: string): Promise<boolean> {
  if (!existsSync(notesDir(context.dir))) return false;
  const notes = new FolderShelf(notesDir(context.dir));
  const { trustFile } = cellPaths(context.dir);
  let hasChanged = false;
  for (const release of notes.keys()) {
    const { operator, sealingKey } = notes.get(release) as Rotation;
    // Loaded late, so that `status` otherwise does without the SDK.
    const { withClient } = await import('./connection.ts');
    await withClient({ ...context, identity: reader ?? operator }, async (client) => {
      const outcome = await outcomeOf(client, release);
      if (outcome === 'permitted' && (await updateTrust(client, trustFile, sealingKey)))
        hasChanged = true;
      if (outcome !== 'pending') notes.delete(release);
    });
  }
  return hasChanged;
}

export function trustChangedLines({ dir }: Context): Line[] {
  return [`${cellPaths(dir).trustFile} has changed. Give a copy to all who hold one.`];
}

/** Undefined for a release that a restore has lost. */
async function outcomeOf(client: AegisClient, release: string): Promise<string | undefined> {
  try {
    return (await client.show(release)).outcome;
  } catch (error) {
    if ((error as AegisError).code === 'not_found') return undefined;
    throw error;
  }
}

/** Whether the file had to change. */
async function updateTrust(
  { trust, controls }: AegisClient,
  file: string,
  sealingKey = trust.custody_sealing_key,
): Promise<boolean> {
  const { lineage } = await controls.list();
  const isLonger = lineage.length > trust.lineage.length;
  if (!isLonger && sealingKey === trust.custody_sealing_key) return false;
  // Parsing checks each handover against the keys before it, so capture's word is not taken.
  saveJson(
    file,
    parseTrust({
      ...trust,
      lineage: isLonger ? lineage : trust.lineage,
      custody_sealing_key: sealingKey,
    }),
  );
  return true;
}

function notesDir(dir: string): string {
  return join(cellPaths(dir).dir, 'rotations');
}
