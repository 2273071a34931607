import type { Block } from './block.ts';
import { countBefore, type BlockCertificate } from './certificate.ts';
import { eventHash } from './chain.ts';
import { asStructure, EvidenceError } from './errors.ts';
import { sha256 } from './hash.ts';
import { canonicalJson, parseCanonicalJson, type JsonObject } from './json.ts';
import { verifyInclusion } from './merkle-proofs.ts';
import {
  expectCount,
  expectFields,
  expectHex32,
  expectShape,
  expectText,
  isObject,
} from './shape.ts';
import { isSameJson, verifiedCertificate } from './verified-certificates.ts';

/** One event of a signed block, without the others. */
export type EventProof = {
  certificate: BlockCertificate;
  signature: string;
  index: number;
  event_type: string;
  payload: JsonObject;
  prev_hash: string;
  path: string[];
};

export interface ProvenEvent {
  certificate: BlockCertificate;
  type: string;
  payload: Record<string, unknown>;
}

const PROOF_FIELDS = [
  'certificate',
  'signature',
  'index',
  'event_type',
  'payload',
  'prev_hash',
  'path',
] as const;

/** A private copy, for each certificate: the permits that share an event arrive together. */
const lastProven = /* @__PURE__ */ new WeakMap<BlockCertificate, unknown[]>();

export function proveEvent(block: Block, index: number): EventProof {
  const { certificate, signature, events, eventHashes, tree } = block;
  const event = events[index];
  if (event === undefined) throw new RangeError(`the block has no event ${index}`);
  const payload = asStructure('payload', () => parseCanonicalJson(event.payload));
  expectShape(isObject(payload), 'payload', 'an object');
  return {
    certificate,
    signature,
    index,
    event_type: event.type,
    payload,
    prev_hash: eventHashes[index - 1] ?? certificate.block.prev_hash,
    path: tree.inclusionPath(index),
  };
}

/** Checks that the key signed a block that holds the event. Whose chain it is, the caller checks. */
export function openEventProof(proof: unknown, publicKey: string): ProvenEvent {
  expectFields(proof, 'the proof', PROOF_FIELDS);
  const { signature, index, event_type: type, payload, prev_hash: prevHash, path } = proof;
  expectCount(index, 'index');
  expectText(type, 'event_type');
  expectShape(isObject(payload), 'payload', 'an object');

  expectShape(Array.isArray(path), 'path', 'a list');

  const certificate = verifiedCertificate(proof.certificate, signature, publicKey);
  if (isSameJson(lastProven.get(certificate), [index, type, payload, prevHash, path]))
    return { certificate, type, payload };

  expectHex32(prevHash, 'prev_hash');
  const { size, root } = certificate.block;
  const payloadText = asStructure('payload', () => canonicalJson(payload));
  const payloadHash = sha256(payloadText);
  const seqNumber = countBefore(certificate) + index + 1;
  const leafHash = eventHash(seqNumber, type, certificate.issued_at, payloadHash, prevHash);
  if (!verifyInclusion({ leafHash, index, size, path, root })) {
    throw new EvidenceError('chain', 'the event is not in the signed block');
  }
  lastProven.set(certificate, [index, type, JSON.parse(payloadText), prevHash, Array.from(path)]);
  return { certificate, type, payload };
}
