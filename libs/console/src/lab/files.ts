import {
  decodeUtf8,
  parseStrictJson,
  parseTrust,
  publicKeyFromPem,
  type Anchor,
} from '@aegis/evidence';

const FILE_MIB = 16;

export async function readText(file: File): Promise<string> {
  if (file.size > FILE_MIB << 20)
    throw new Error(`${file.name} is over ${FILE_MIB} MiB; check it with "aegis verify"`);
  return decodeUtf8(await file.bytes());
}

export function isKeyText(text: string): boolean {
  return /^\s*(-----BEGIN |ssh-|\{\s*"format"\s*:\s*"aegis-trust\/)/.test(text);
}

export function isTrustText(text: string): boolean {
  return text.trimStart().startsWith('{');
}

/** A public key in PEM, or a cell's trust file. */
export function anchorFrom(text: string): Anchor {
  if (!text.trim()) throw new Error('add the public key or the trust file to verify under');
  return isTrustText(text)
    ? { trust: parseTrust(parseStrictJson(text)) }
    : { publicKey: publicKeyFromPem(text) };
}
