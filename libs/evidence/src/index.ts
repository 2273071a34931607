export { openBlock, sealBlock, type Block, type BlockDraft, type EventText } from './block.ts';
export { BundleBuilder, type EventDraft } from './bundle-builder.ts';
export {
  BundleChecker,
  checkBundle,
  checkCertified,
  concludeBundle,
  nothingChecked,
  type CheckedBundle,
} from './bundle-checker.ts';
export { EventChecker, type ChainPoint, type EventRun } from './bundle-events.ts';
export type { Anchor } from './bundle-signer.ts';
export {
  BUNDLE_DEPTH,
  expectBundleHead,
  extraFields,
  strictSpelling,
  STRING_OR_NUMBER,
  type Bundle,
  type BundleCertificate,
  type BundleEvent,
  type BundleHead,
} from './bundle.ts';
export { expectCertificate, type BlockCertificate, type ReadPosition } from './certificate.ts';
export { ChainHeads, type ChainRow, type Head } from './chain-heads.ts';
export { BUNDLE_FORMAT, eventHash, frame, genesisHash, type ChainIdentity } from './chain.ts';
export { openCheckpoint, signCheckpoint, type Checkpoint } from './checkpoint.ts';
export { appendLeaf, rangeRoot, type CompactRange } from './compact-range.ts';
export * from './cosignature.ts';
export {
  decodeExactUtf8,
  decodeUtf8,
  encodeUtf8,
  fromBase64,
  fromHex,
  isHex32,
  toBase64,
  toHex,
  utf8Length,
} from './encoding.ts';
export {
  asStructure,
  atEvent,
  EvidenceError,
  JsonError,
  type EvidenceCheck,
  type JsonErrorCode,
} from './errors.ts';
export { proveEvent, type EventProof } from './event-proof.ts';
export * from './fingerprint.ts';
export { keyedHash, sha256 } from './hash.ts';
export {
  canonicalJson,
  parseCanonicalJson,
  parseStrictJson,
  type Json,
  type JsonObject,
} from './json.ts';
export {
  generateSigningKey,
  isUsablePublicKey,
  signingKeyFromSeed,
  verifySignature,
  type SigningKey,
} from './keys.ts';
export { blockLeaf, invalidLeaf } from './ledger-leaf.ts';
export {
  verifyConsistency,
  verifyInclusion,
  type ConsistencyProof,
  type InclusionProof,
} from './merkle-proofs.ts';
export { leafHash, merkleRoot, MerkleTree } from './merkle.ts';
export { privateKeyFromPem, privateKeyToPem, publicKeyFromPem, publicKeyToPem } from './pem.ts';
export { checkPermit, type CheckedPermit, type KnownRequest, type Permit } from './permit.ts';
export { randomHex } from './random.ts';
export {
  releaseId,
  releaseRef,
  requestHash,
  signEnvelope,
  statementId,
  statementText,
  type Envelope,
  type EnvelopeDraft,
  type Statement,
} from './request.ts';
export { seal, sealingKeyFromSeed, sharedSecret, unseal, type SealingKey } from './sealing.ts';
export {
  expectCount,
  expectFields,
  expectHex32,
  expectShape,
  expectSignature,
  expectText,
  expectTimestamp,
  isCount,
  isObject,
  isTimestamp,
} from './shape.ts';
export { parseTrust, type Trust } from './trust.ts';
export { isSameJson } from './verified-certificates.ts';
export { formatVerifierKey, parseVerifierKey, type VerifierKey } from './verifier-key.ts';
export { followTrustedLineage, handoverText, type Handover, type SignerKeys } from './lineage.ts';
export { linkBlock, type Quarantine } from './link.ts';
export { checkObservation, checkTwoKeys, type Agreement, type TwoKeyProof } from './two-keys.ts';
