import { concatBytes, encodeUtf8, fromBase64, fromHex, toBase64, toHex } from './encoding.ts';
import { sha256 } from './hash.ts';
import { isUsablePublicKey } from './keys.ts';
import { expectHex32, expectShape } from './shape.ts';

const ED25519_TYPE = '01';

/** The signer of a C2SP signed note. */
export interface VerifierKey {
  name: string;
  publicKey: string;
}

/** `name+id+key`, as witnesses and other logs' tools take it. */
export function formatVerifierKey(key: VerifierKey): string {
  return `${key.name}+${keyId(key)}+${toBase64(fromHex(ED25519_TYPE + key.publicKey))}`;
}

export function parseVerifierKey(text: string): VerifierKey {
  const [, name, id, encoded] = /^([^+]+)\+([0-9a-f]{8})\+(.+)$/.exec(text.trim()) ?? [];
  expectShape(name !== undefined && encoded !== undefined, 'a verifier key', 'name+id+key');
  const typedKey = toHex(fromBase64(encoded));
  const key = { name, publicKey: typedKey.slice(ED25519_TYPE.length) };
  const isEd25519 = typedKey.startsWith(ED25519_TYPE) && isUsablePublicKey(key.publicKey);
  expectShape(isEd25519, 'a verifier key', 'an Ed25519 key');
  expectShape(id === keyId(key), "a verifier key's id", 'the hash of its name and key');
  return key;
}

/** The four bytes, in hex, that begin each of this key's signatures in a note. */
export function keyId({ name, publicKey }: VerifierKey): string {
  expectShape(/^[^\s+\p{Cc}\p{Cs}]+$/u.test(name), "a key's name", 'text with no space or plus');
  expectHex32(publicKey, 'a public key');
  const named = concatBytes(encodeUtf8(`${name}\n`), fromHex(ED25519_TYPE + publicKey));
  return sha256(named).slice(0, 8);
}
