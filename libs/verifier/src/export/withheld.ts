import {
  asStructure,
  eventHash,
  EvidenceError,
  expectCertificate,
  expectFields,
  expectHex32,
  expectShape,
  expectSignature,
  expectText,
  isObject,
  merkleRoot,
  parseCanonicalJson,
  sha256,
  verifySignature,
  type Block,
  type BlockCertificate,
} from '@aegis/evidence';

/** An event that may have only the hash of its payload. */
export type SparseEvent =
  { type: string; payload: string } | { type: string; payload_hash: string };

/** What the verifier needs of a block, whole or withheld. */
export interface SparseBlock {
  certificate: BlockCertificate;
  certificateText: string;
  events: readonly SparseEvent[];
}

export interface WithheldBlock {
  certificate: string;
  signature: string;
  events: SparseEvent[];
}

/** @param shown The indexes of the events that keep their payloads. */
export function withholdBlock(block: Block, shown: readonly number[]): WithheldBlock {
  return {
    certificate: block.certificateText,
    signature: block.signature,
    events: block.events.map(({ type, payload }, index) =>
      shown.includes(index) ? { type, payload } : { type, payload_hash: sha256(payload) },
    ),
  };
}

/** As `openBlock`, from the payloads' hashes. */
export function openWithheldBlock(value: unknown, publicKey: string): SparseBlock {
  expectFields(value, 'a withheld block', ['certificate', 'signature', 'events']);
  const { certificate: certificateText, signature, events } = value;
  expectText(certificateText, 'certificate');
  expectSignature(signature, 'signature');
  const certificate = asStructure('certificate', () => parseCanonicalJson(certificateText));
  expectCertificate(certificate);
  if (!verifySignature(publicKey, certificateText, signature))
    throw new EvidenceError('signature', "the block's signature does not verify under this key");

  const { event_count, head_hash, issued_at, block } = certificate;
  expectShape(Array.isArray(events), 'events', 'a list');
  let head = block.prev_hash;
  const hashes = events.map((event: unknown, index) => {
    expectSparseEvent(event);
    const seqNumber = event_count - block.size + index + 1;
    return (head = eventHash(seqNumber, event.type, issued_at, payloadHashOf(event), head));
  });
  if (hashes.length !== block.size || head !== head_hash || merkleRoot(hashes) !== block.root)
    throw new EvidenceError('chain', "the block's events do not lead to the signed head");
  return { certificate, certificateText, events: events as SparseEvent[] };
}

export function payloadHashOf(event: SparseEvent): string {
  return 'payload' in event ? sha256(event.payload) : event.payload_hash;
}

export function expectSparseEvent(event: unknown): asserts event is SparseEvent {
  const content = isObject(event) && 'payload' in event ? 'payload' : 'payload_hash';
  expectFields(event, 'an event', ['type', content]);
  expectText(event.type, "an event's type");
  if (content === 'payload') expectText(event.payload, 'payload');
  else expectHex32(event.payload_hash, 'payload_hash');
}
