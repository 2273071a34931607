import { concatBytes, encodeUtf8, fromBase64, fromHex, toBase64, toHex } from './encoding.ts';
import { sha256 } from './hash.ts';
import { isUsablePublicKey } from './keys.ts';
import { expectHex32, expectShape } from './shape.ts';

/** The byte that says what a key signs, in hex: notes with Ed25519, or timestamped cosignatures. */
const KEY_TYPES = { log: '01', cosigner: '04' } as const;

type KeyUse = keyof typeof KEY_TYPES;

/** The signer of a C2SP signed note. */
export interface VerifierKey {
  name: string;
  publicKey: string;
}

/** `name+id+key`, as witnesses and other logs' tools take it. */
export function formatVerifierKey(key: VerifierKey, use: KeyUse = 'log'): string {
  return `${key.name}+${keyId(key, use)}+${toBase64(fromHex(KEY_TYPES[use] + key.publicKey))}`;
}

export function parseVerifierKey(text: string, use: KeyUse = 'log'): VerifierKey {
  const [, name, id, encoded] = /^([^+]+)\+([0-9a-f]{8})\+(.+)$/.exec(text.trim()) ?? [];
  expectShape(name !== undefined && encoded !== undefined, 'a verifier key', 'name+id+key');
  const typedKey = toHex(fromBase64(encoded));
  const key = { name, publicKey: typedKey.slice(KEY_TYPES[use].length) };
  const isEd25519 = typedKey.startsWith(KEY_TYPES[use]) && isUsablePublicKey(key.publicKey);
  expectShape(isEd25519, 'a verifier key', `an Ed25519 key of a ${use} (type 0x${KEY_TYPES[use]})`);
  expectShape(id === keyId(key, use), "a verifier key's id", 'the hash of its name and key');
  return key;
}

/** The four bytes, in hex, that begin each of this key's signatures in a note. */
export function keyId({ name, publicKey }: VerifierKey, use: KeyUse = 'log'): string {
  expectShape(/^[^\s+\p{Cc}\p{Cs}]+$/u.test(name), "a key's name", 'text with no space or plus');
  expectHex32(publicKey, 'a public key');
  const named = concatBytes(encodeUtf8(`${name}\n`), fromHex(KEY_TYPES[use] + publicKey));
  return sha256(named).slice(0, 8);
}
