import { expectCertificate, type BlockCertificate } from './certificate.ts';
import { asStructure, EvidenceError } from './errors.ts';
import { canonicalJson } from './json.ts';
import { verifySignature } from './keys.ts';
import { isObject } from './shape.ts';

const MAX_REMEMBERED = 256;

/** By signature. Each certificate is parsed from the signed text, so no caller can change it. */
const remembered = /* @__PURE__ */ new Map<
  string,
  { publicKey: string; certificate: BlockCertificate }
>();

/**
 * Returns the certificate that the key signed, or throws. The permits of one block share a
 * certificate, so a repeat costs a comparison of every field in place of JCS and Ed25519.
 */
export function verifiedCertificate(
  value: unknown,
  signature: string,
  publicKey: string,
): BlockCertificate {
  const known = remembered.get(signature);
  if (known?.publicKey === publicKey && isSameJson(known.certificate, value)) {
    return known.certificate;
  }

  expectCertificate(value);
  const text = asStructure('certificate', () => canonicalJson(value));
  if (!verifySignature(publicKey, text, signature)) {
    throw new EvidenceError('signature', 'the signature does not verify under the trusted key');
  }
  const certificate = JSON.parse(text) as BlockCertificate;
  if (remembered.size >= MAX_REMEMBERED)
    remembered.delete(remembered.keys().next().value as string);
  remembered.set(signature, { publicKey, certificate });
  return certificate;
}

/** Recurses on the known value alone, so the other cannot make it go deep. */
export function isSameJson(known: unknown, other: unknown): boolean {
  if (Array.isArray(known)) {
    return (
      Array.isArray(other) &&
      other.length === known.length &&
      known.every((item, index) => isSameJson(item, other[index]))
    );
  }
  if (!isObject(known)) return known === other;
  if (!isObject(other)) return false;
  const keys = Object.keys(known);
  return (
    Object.keys(other).length === keys.length &&
    keys.every((key) => Object.hasOwn(other, key) && isSameJson(known[key], other[key]))
  );
}
