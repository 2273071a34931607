import {
  parseBody,
  signatureLine,
  signaturesBy,
  splitNote,
  type Checkpoint,
} from './checkpoint.ts';
import { concatBytes, fromBase64, fromHex, toBase64, toHex } from './encoding.ts';
import { EvidenceError } from './errors.ts';
import { verifySignature, type SigningKey } from './keys.ts';
import { expectCount } from './shape.ts';
import { formatVerifierKey, keyId, parseVerifierKey, type VerifierKey } from './verifier-key.ts';

const TIME_BYTES = 8;

/** A witness's word that, at that time, this was the largest tree it had seen, and that it extends all earlier ones. */
export interface Cosignature {
  witness: VerifierKey;
  timeSeconds: number;
}

/** One C2SP tlog-cosignature line, with its newline. Appended to the note, it makes a cosigned note. */
export function cosignCheckpoint(
  note: string,
  name: string,
  key: SigningKey,
  timeSeconds: number,
): string {
  expectCount(timeSeconds, "a cosignature's time");
  const time = fromHex(timeSeconds.toString(16).padStart(2 * TIME_BYTES, '0'));
  const signature = fromBase64(key.sign(cosignedText(splitNote(note).body, BigInt(timeSeconds))));
  const id = keyId({ name, publicKey: key.publicKey }, 'cosigner');
  return signatureLine(name, id, concatBytes(time, signature));
}

/**
 * Those of these witnesses that cosigned the note. Lines may come in any order and other signers' are
 * ignored, but a bad one under a known key is refused.
 */
export function verifyCosignatures(note: string, witnesses: readonly VerifierKey[]): Cosignature[] {
  const { body, signatureLines } = splitNote(note);
  // The signed text lacks the witness's name, so one key under two names is still one witness.
  const byKey = new Map<string, Cosignature>();
  for (const witness of witnesses) {
    for (const bytes of signaturesBy(signatureLines, witness.name, keyId(witness, 'cosigner'))) {
      const time = BigInt(`0x0${toHex(bytes.subarray(0, TIME_BYTES))}`);
      const signature = toBase64(bytes.subarray(TIME_BYTES));
      if (!verifySignature(witness.publicKey, cosignedText(body, time), signature))
        throw new EvidenceError('signature', `the cosignature of ${witness.name} does not verify`);
      byKey.set(witness.publicKey, { witness, timeSeconds: Number(time) });
    }
  }
  return [...byKey.values()];
}

/** What a note claims, with no signature checked: to find the key or the tree to check it against. */
export function peekCheckpoint(note: string): Checkpoint {
  return parseBody(splitNote(note).body);
}

export function formatCosignerKey(key: VerifierKey): string {
  return formatVerifierKey(key, 'cosigner');
}

export function parseCosignerKey(text: string): VerifierKey {
  return parseVerifierKey(text, 'cosigner');
}

function cosignedText(body: string, timeSeconds: bigint): string {
  return `cosignature/v1\ntime ${timeSeconds}\n${body}`;
}
