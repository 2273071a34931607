export { openBlock, sealBlock, type Block, type BlockDraft, type EventText } from './block.ts';
export type { BlockCertificate, ReadPosition } from './certificate.ts';
export { eventHash, frame, genesisHash, type ChainIdentity } from './chain.ts';
export { openCheckpoint, signCheckpoint, type Checkpoint } from './checkpoint.ts';
export { appendLeaf, rangeRoot, type CompactRange } from './compact-range.ts';
export {
  decodeUtf8,
  encodeUtf8,
  fromBase64,
  fromHex,
  toBase64,
  toHex,
  utf8Length,
} from './encoding.ts';
export { EvidenceError, JsonError, type EvidenceCheck, type JsonErrorCode } from './errors.ts';
export { proveEvent, type EventProof } from './event-proof.ts';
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
export {
  verifyConsistency,
  verifyInclusion,
  type ConsistencyProof,
  type InclusionProof,
} from './merkle-proofs.ts';
export { leafHash, merkleRoot, MerkleTree } from './merkle.ts';
export { privateKeyFromPem, privateKeyToPem, publicKeyFromPem, publicKeyToPem } from './pem.ts';
export { checkPermit, type CheckedPermit, type Permit } from './permit.ts';
export { randomHex } from './random.ts';
export {
  releaseId,
  releaseRef,
  requestHash,
  signEnvelope,
  statementText,
  type Envelope,
  type EnvelopeDraft,
  type Statement,
} from './request.ts';
export { seal, sealingKeyFromSeed, sharedSecret, unseal, type SealingKey } from './sealing.ts';
export { isTimestamp } from './shape.ts';
export { parseTrust, type Trust } from './trust.ts';
export { formatVerifierKey, parseVerifierKey, type VerifierKey } from './verifier-key.ts';
export { handoverText, type Handover, type SignerKeys } from './lineage.ts';
export { checkTwoKeys, type Agreement, type TwoKeyProof } from './two-keys.ts';
