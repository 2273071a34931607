import {
  EvidenceError,
  openCheckpoint,
  parseTrust,
  type Checkpoint,
  type Handover,
  type SignerKeys,
  type Trust,
} from '@aegis/evidence';

export const AEGIS = 'signer-aegis';
export const CORTEX = 'signer-cortex';

/** The signers' keys at the end of a lineage that agrees with the trust file's as far as both go. */
export function keysAfter(trust: Trust, lineage: unknown): SignerKeys {
  const handovers = parseTrust({ ...trust, lineage }).lineage;
  handovers.forEach(({ keys }, index) => {
    const known = trust.lineage[index]?.keys ?? keys;
    if (keys.cortex !== known.cortex || keys.aegis !== known.aegis)
      throw new EvidenceError(
        'signature',
        "the signers' keys depart from the trust file's lineage",
      );
  });
  return (handovers.at(-1) ?? trust).keys;
}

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
