import { expectCertificate, type BlockCertificate } from './certificate.ts';
import { asStructure, EvidenceError } from './errors.ts';
import { canonicalJson } from './json.ts';
import { verifySignature } from './keys.ts';
import { expectSignature, isObject } from './shape.ts';

const MAX_REMEMBERED = 256;

/** By signature. Each certificate is parsed from the signed text, so no caller can change it. */
const remembered = /* @__PURE__ */ new Map<
  unknown,
  { publicKey: string; certificate: BlockCertificate }
>();

/**
 * Returns the certificate that the key signed, or throws. The permits of one block share a
 * certificate, so a repeat costs a comparison of every field in place of JCS and Ed25519.
 */
export function verifiedCertificate(
  value: unknown,
  signature: unknown,
  publicKey: string,
): BlockCertificate {
  const known = remembered.get(signature);
  if (known?.publicKey === publicKey && isSameJson(known.certificate, value)) {
    return known.certificate;
  }

  expectSignature(signature, 'signature');
  expectCertificate(value);
  const text = asStructure('certificate', () => canonicalJson(value));
  if (!verifySignature(publicKey, text, signature)) {
    throw new EvidenceError('signature', 'the signature does not verify under the trusted key');
  }
  const certificate = JSON.parse(text) as BlockCertificate;
  if (remembered.size >= MAX_REMEMBERED) remembered.delete(remembered.keys().next().value);
  remembered.set(signature, { publicKey, certificate });
  return certificate;
}

/** Recurses on the known value alone, so the other cannot make it go deep. */
export function isSameJson(known: unknown, other: unknown): boolean {
  if (typeof known !== 'object' || known === null) return known === other;
  if (Array.isArray(known)) {
    if (!Array.isArray(other) || other.length !== known.length) return false;
    for (let index = 0; index < known.length; index++)
      if (!isSameJson(known[index], other[index])) return false;
    return true;
  }
  if (!isObject(other)) return false;
  let unmatched = Object.keys(known).length;
  for (const key in other) {
    if (!Object.hasOwn(known, key) || !isSameJson(known[key as keyof object], other[key]))
      return false;
    unmatched--;
  }
  return unmatched === 0;
}
