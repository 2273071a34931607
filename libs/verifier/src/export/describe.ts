import type { Cosignature } from '@aegis/evidence';
import type { CheckedExport } from './export-checker.ts';

export const RETIRED_KEYS =
  "It ends under signers' keys that the trust file knows to be retired. Nothing here shows that they signed before then.";

/** What verifying an export did and did not establish, a sentence each. */
export function describeExport(checked: CheckedExport): {
  checked: string[];
  notChecked: string[];
} {
  const { from, checkpoint, heldSize, cosignatures, retired, invalidMessages } = checked;
  const witnessedSize = heldSize ?? checkpoint.size;
  const when = (holds: boolean, sentence: string): string[] => (holds ? [sentence] : []);
  return {
    checked: [
      `Messages ${from} to ${checkpoint.size}: each writer's chain and signatures, under the key that it had at that place.`,
      "The tree of all messages, against each checkpoint and the AEGIS key's last one.",
      ...when(
        heldSize !== undefined,
        `That the first ${witnessedSize} messages are those of the held checkpoint.`,
      ),
      ...cosignatures.map(
        (one) => `That ${describeCosignature(one)}, for the first ${witnessedSize} messages.`,
      ),
    ],
    notChecked: [
      heldSize === undefined
        ? 'Whether the ledger goes on after this, or others were shown a different one. A checkpoint obtained elsewhere tells.'
        : `Whether the ledger goes on after this, or others were shown a different one after message ${heldSize}.`,
      ...when(retired, RETIRED_KEYS),
      ...when(
        checked.withheld && invalidMessages > 0,
        'Whether each message that counts for nothing was really invalid: only its hash is given.',
      ),
    ],
  };
}

export function describeCosignature({ witness, timeSeconds }: Cosignature): string {
  // A witness may name a time beyond any date.
  const time = (new Date(timeSeconds * 1000).toJSON() as string | null) ?? `second ${timeSeconds}`;
  return `${witness.name} cosigned at ${time}`;
}
