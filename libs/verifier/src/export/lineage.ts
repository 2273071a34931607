import {
  openCheckpoint,
  type Checkpoint,
  type Handover,
  type SignerKeys,
  type Trust,
} from '@aegis/evidence';

export const AEGIS = 'signer-aegis';
export const CORTEX = 'signer-cortex';

/** Every key that a signer has had, oldest first. */
export function everyKey(
  trust: Trust,
  lineage: readonly Handover[],
  slot: keyof SignerKeys,
): string[] {
  return [...new Set([trust, ...lineage].map(({ keys }) => keys[slot]))];
}

/** What the cell's AEGIS key signed, under any one of these keys. */
export function openCellCheckpoint(
  note: string,
  { cell }: Trust,
  keys: readonly string[],
): Checkpoint {
  let failure: unknown;
  for (const publicKey of keys) {
    try {
      return openCheckpoint(note, { name: `aegis/${cell}`, publicKey });
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}
