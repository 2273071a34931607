import { decodeBase64, decodeHex } from '#primitives';
import { EvidenceError } from './errors.ts';

export { encodeUtf8, toBase64, toHex, utf8Length } from '#primitives';

const HEX = /^[0-9a-f]*$/;
// The last character before padding must have no stray bits, so that bytes have one spelling.
const BASE64 = /^[A-Za-z0-9+/]*(?:[AQgw]==|[AEIMQUYcgkosw048]=)?$/;
const decoder = /* @__PURE__ */ new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function fromHex(hex: string): Uint8Array {
  if (hex.length % 2 !== 0 || !HEX.test(hex)) {
    throw new EvidenceError('structure', 'the text is not lowercase hex');
  }
  return decodeHex(hex);
}

export function fromBase64(text: string): Uint8Array {
  if (!isBase64(text)) throw new EvidenceError('structure', 'the text is not canonical base64');
  return decodeBase64(text);
}

/** Decodes a file or a message body, dropping a leading byte order mark. */
export function decodeUtf8(bytes: Uint8Array): string {
  const text = decodeExactUtf8(bytes);
  return text.startsWith('\uFEFF') ? text.slice(1) : text;
}

/** Keeps a byte order mark, so that different bytes never give the same text. */
export function decodeExactUtf8(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new EvidenceError('structure', 'the bytes are not valid UTF-8');
  }
}

export function concatBytes(first: Uint8Array, second: Uint8Array): Uint8Array {
  const joined = new Uint8Array(first.length + second.length);
  joined.set(first);
  joined.set(second, first.length);
  return joined;
}

/** Whether the value is 32 bytes in lowercase hex, as hashes, keys and seeds are. */
export function isHex32(value: unknown): value is string {
  return typeof value === 'string' && value.length === 64 && HEX.test(value);
}

/** Whether the value is 64 bytes in canonical base64. */
export function isSignature(value: unknown): value is string {
  return (
    typeof value === 'string' && value.length === 88 && value.endsWith('==') && isBase64(value)
  );
}

export function isBase64(text: string): boolean {
  return text.length % 4 === 0 && BASE64.test(text);
}
