import { concatBytes, fromBase64, fromHex, toBase64, toHex } from './encoding.ts';
import { EvidenceError } from './errors.ts';
import { verifySignature, type SigningKey } from './keys.ts';
import { expectCount, expectHex32, expectShape, isCount } from './shape.ts';
import { keyId, type VerifierKey } from './verifier-key.ts';

const KEY_ID_BYTES = 4;
const MAX_SIGNATURES = 100;

export interface Checkpoint {
  origin: string;
  size: number;
  root: string;
}

/** A C2SP tlog-checkpoint as a signed note. The key's name is the origin. */
export function signCheckpoint({ origin, size, root }: Checkpoint, key: SigningKey): string {
  expectCount(size, "a checkpoint's size");
  expectHex32(root, "a checkpoint's root");
  const id = keyId({ name: origin, publicKey: key.publicKey });
  const body = `${origin}\n${size}\n${toBase64(fromHex(root))}\n`;
  return `${body}\n${signatureLine(origin, id, fromBase64(key.sign(body)))}`;
}

/** Returns what the key signed. Other signers' lines, such as witnesses', are ignored. */
export function openCheckpoint(note: string, key: VerifierKey): Checkpoint {
  const { body, signatureLines } = splitNote(note);
  const signatures = signaturesBy(signatureLines, key.name, keyId(key));
  if (signatures.length === 0)
    throw new EvidenceError('signature', 'the checkpoint has no signature by this key');
  if (!signatures.every((bytes) => verifySignature(key.publicKey, body, toBase64(bytes))))
    throw new EvidenceError('signature', "the checkpoint's signature does not verify");
  const checkpoint = parseBody(body);
  if (checkpoint.origin !== key.name) {
    throw new EvidenceError('certificate', `the checkpoint is of a log other than ${key.name}`);
  }
  return checkpoint;
}

export function splitNote(note: string): { body: string; signatureLines: string[] } {
  // What an editor adds (a byte order mark, CRLF, blank lines around) is never part of a note.
  const text = note.trim().replaceAll('\r\n', '\n');
  const printable = !/(?![\n\x7f-\x9f])[\p{Cc}\p{Cs}]/u.test(text);
  expectShape(printable, 'a checkpoint', 'Unicode text with no control characters');
  const gap = text.lastIndexOf('\n\n');
  expectShape(gap >= 0, 'a checkpoint', 'a body, a blank line, then signatures');
  const signatureLines = text.slice(gap + 2).split('\n', MAX_SIGNATURES + 1);
  const few = signatureLines.length <= MAX_SIGNATURES;
  expectShape(few, "a checkpoint's signatures", `at most ${MAX_SIGNATURES}`);
  return { body: text.slice(0, gap + 1), signatureLines };
}

/** What follows the key id in each line of one key. */
export function signaturesBy(lines: string[], keyName: string, id: string): Uint8Array[] {
  return lines.flatMap((line) => {
    const [, name, encoded] = /^— (\S+) (\S+)$/.exec(line) ?? [];
    expectShape(encoded !== undefined, 'a signature line', 'a dash, a name and base64');
    if (name !== keyName) return [];
    const bytes = fromBase64(encoded);
    return toHex(bytes.subarray(0, KEY_ID_BYTES)) === id ? [bytes.subarray(KEY_ID_BYTES)] : [];
  });
}

export function signatureLine(keyName: string, id: string, signature: Uint8Array): string {
  return `— ${keyName} ${toBase64(concatBytes(fromHex(id), signature))}\n`;
}

export function parseBody(body: string): Checkpoint {
  // Any later lines are extensions: signed, and opaque.
  const [origin = '', sizeText = '', rootText = ''] = body.split('\n', 3);
  const size = Number(sizeText);
  const decimal = isCount(size) && String(size) === sizeText;
  expectShape(decimal, "a checkpoint's size", 'a decimal number below 2^53');
  const root = toHex(fromBase64(rootText));
  expectShape(root.length === 64, "a checkpoint's root", '32 bytes');
  return { origin, size, root };
}
