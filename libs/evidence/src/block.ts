import {
  countBefore,
  expectCertificate,
  type BlockCertificate,
  type ReadPosition,
} from './certificate.ts';
import { BUNDLE_FORMAT, eventHash, genesisHash, type ChainIdentity } from './chain.ts';
import { decodeExactUtf8, encodeUtf8 } from './encoding.ts';
import { asStructure, EvidenceError } from './errors.ts';
import { sha256 } from './hash.ts';
import { canonicalJson, parseCanonicalJson } from './json.ts';
import { verifySignature, type SigningKey } from './keys.ts';
import { MerkleTree } from './merkle.ts';
import { expectShape, expectSignature } from './shape.ts';

const EVENT_TYPE = /^[a-z][a-z_.]{0,63}$/;

/** An event whose payload is still JCS text, so a reader parses only the ones it needs. */
export interface EventText {
  type: string;
  payload: string;
}

export interface Block {
  certificate: BlockCertificate;
  certificateText: string;
  signature: string;
  events: EventText[];
  eventHashes: string[];
  /** Its leaf hashes are the event hashes: their frame already sets them apart from nodes. */
  tree: MerkleTree;
}

export interface BlockDraft {
  chain: ChainIdentity;
  /** The chain's length before this block. */
  count: number;
  /** The chain's head before this block: the genesis hash at first. */
  head: string;
  issuedAt: string;
  nonce: string;
  read: ReadPosition;
  events: readonly EventText[];
}

/** Refuses a draft that `openBlock` would refuse. The block shares no mutable part with it. */
export function sealBlock(draft: BlockDraft, key: SigningKey): { block: Block; bytes: Uint8Array } {
  const { chain, count, head, issuedAt, nonce, read } = draft;
  expectShape(draft.events.length > 0, 'a block', 'at least one event');
  const events = draft.events.map(({ type, payload }) => checkedEvent(type, payload));
  const eventHashes = hashEvents(events, count, head, issuedAt);
  const tree = new MerkleTree(eventHashes);
  const certificateText = canonicalJson({
    format: BUNDLE_FORMAT,
    chain_id: chain.chain_id,
    agent_id: chain.agent_id,
    genesis_hash: genesisHash(chain),
    event_count: count + events.length,
    head_hash: eventHashes.at(-1),
    issued_at: issuedAt,
    block: { size: events.length, prev_hash: head, root: tree.root, nonce, read },
  });
  const certificate: unknown = JSON.parse(certificateText);
  expectCertificate(certificate);
  const signature = key.sign(certificateText);

  let text = `${certificateText}\n${signature}`;
  for (const { type, payload } of events) text += `\n${type} ${payload}`;
  const block = { certificate, certificateText, signature, events, eventHashes, tree };
  return { block, bytes: encodeUtf8(text) };
}

/**
 * Checks a block by itself. The caller parses the payloads, and checks that the block is of the
 * expected chain and follows the previous one.
 */
export function openBlock(bytes: Uint8Array, publicKey: string): Block {
  const lines = decodeExactUtf8(bytes).split('\n');
  const [certificateText = '', signature] = lines;
  const certificate = asStructure('certificate', () => parseCanonicalJson(certificateText));
  expectCertificate(certificate);
  expectSignature(signature, "a block's second line");
  if (!verifySignature(publicKey, certificateText, signature)) {
    throw new EvidenceError('signature', "the block's signature does not verify under this key");
  }

  const { size, prev_hash, root } = certificate.block;
  const events = lines.slice(2).map(parseEventLine);
  if (events.length !== size) {
    throw new EvidenceError('certificate', `the block has ${events.length} events, not ${size}`);
  }
  const eventHashes = hashEvents(
    events,
    countBefore(certificate),
    prev_hash,
    certificate.issued_at,
  );
  if (eventHashes.at(-1) !== certificate.head_hash) {
    throw new EvidenceError('chain', "the block's events do not lead to the signed head");
  }
  const tree = new MerkleTree(eventHashes);
  if (tree.root !== root) {
    throw new EvidenceError('certificate', "the signed root is not that of the block's events");
  }
  return { certificate, certificateText, signature, events, eventHashes, tree };
}

function parseEventLine(line: string): EventText {
  const space = line.indexOf(' ');
  expectShape(space >= 0, 'an event line', 'a type, a space and a payload');
  return checkedEvent(line.slice(0, space), line.slice(space + 1));
}

function checkedEvent(type: string, payload: string): EventText {
  expectShape(EVENT_TYPE.test(type), 'an event type', 'a-z, then up to 63 of a-z, _ and .');
  expectShape(!payload.includes('\n'), 'a payload', 'one line');
  return { type, payload };
}

function hashEvents(events: EventText[], count: number, head: string, timestamp: string): string[] {
  return events.map(({ type, payload }, index) => {
    head = eventHash(count + index + 1, type, timestamp, sha256(payload), head);
    return head;
  });
}
