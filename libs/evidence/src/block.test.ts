import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  canonicalJson,
  decodeUtf8,
  encodeUtf8,
  eventHash,
  EvidenceError,
  genesisHash,
  merkleRoot,
  openBlock,
  proveEvent,
  sealBlock,
  sha256,
  signingKeyFromSeed,
  type BlockDraft,
} from './index.ts';

const key = signingKeyFromSeed('01'.repeat(32));
const otherKey = signingKeyFromSeed('02'.repeat(32));
const chain = { chain_id: 'cell', agent_id: 'capture', created_at: '2027-01-02T08:00:00.000Z' };
const draft: BlockDraft = {
  chain,
  count: 0,
  head: genesisHash(chain),
  issuedAt: '2027-01-02T08:00:01.120Z',
  nonce: 'a1b2',
  read: { sequence: 7, heads: { quorum: [3, sha256('head')] } },
  events: [
    { type: 'release.requested', payload: '{"note":"two words\\né😀"}' },
    { type: 'vote', payload: '{"n":2}' },
    { type: 'agent.action_done', payload: '{}' },
  ],
};
const { block, bytes } = sealBlock(draft, key);
const lines = decodeUtf8(bytes).split('\n');
const joined = (...parts: unknown[]) => encodeUtf8(parts.join('\n'));

/** The block as a writer that holds the key, but breaks the format, would send it. */
function resigned(change: (certificate) => unknown, eventLines = lines.slice(2)) {
  const certificate = structuredClone(block.certificate);
  change(certificate);
  const text = canonicalJson(certificate);
  return joined(text, key.sign(text), ...eventLines);
}

test('the bytes are the certificate, its signature, then the events', () => {
  let head = draft.head;
  const hashes = draft.events.map(
    ({ type, payload }, index) =>
      (head = eventHash(index + 1, type, draft.issuedAt, sha256(payload), head)),
  );
  const certificateText = canonicalJson({
    format: 'aegis-bundle/1',
    chain_id: 'cell',
    agent_id: 'capture',
    genesis_hash: draft.head,
    event_count: 3,
    head_hash: head,
    issued_at: '2027-01-02T08:00:01.120Z',
    block: {
      size: 3,
      prev_hash: draft.head,
      root: merkleRoot(hashes),
      nonce: 'a1b2',
      read: draft.read,
    },
  });
  const eventLines = draft.events.map(({ type, payload }) => `${type} ${payload}`);
  expect(lines).toEqual([certificateText, key.sign(certificateText), ...eventLines]);
  expect(openBlock(bytes, key.publicKey)).toEqual(block);
});

test('a chain has the same hashes however it is split into blocks, and across a change of key', () => {
  const first = sealBlock({ ...draft, events: draft.events.slice(0, 1) }, key).block.certificate;
  const rest = { count: first.event_count, head: first.head_hash, events: draft.events.slice(1) };
  const second = openBlock(sealBlock({ ...draft, ...rest }, otherKey).bytes, otherKey.publicKey);
  expect(second.eventHashes).toEqual(block.eventHashes.slice(1));
});

test('a sealed block keeps its read position when the writer reads on', () => {
  const read = structuredClone(draft.read);
  const sealed = sealBlock({ ...draft, read }, key).block;
  read.heads.quorum![0]++;
  expect(sealed.certificate).toEqual(block.certificate);
});

test.each<[string, string, Uint8Array]>([
  ['structure', 'UTF-8', Buffer.concat([bytes, Buffer.of(0xff)])],
  ['structure', 'expected a JSON value', new Uint8Array()],
  ['structure', 'byte order mark', joined(`\uFEFF${lines[0]}`, ...lines.slice(1))],
  [
    'structure',
    'canonical form',
    joined(`${lines[0]} `, key.sign(`${lines[0]} `), ...lines.slice(2)),
  ],
  ['structure', 'second line', joined(lines[0])],
  ['structure', 'event line', joined(...lines, '')],
  ['structure', 'event type', joined(...lines.with(3, 'Vote {"n":2}'))],
  ['structure', 'lacks nonce', resigned((c) => delete c.block.nonce)],
  ['structure', 'certificate has a field', resigned((c) => (c.extra = 1))],
  ['structure', 'block has a field', resigned((c) => (c.block.extra = 1))],
  ['structure', 'read has a field', resigned((c) => (c.block.read.extra = 1))],
  ['structure', 'format', resigned((c) => (c.format = 'aegis-bundle/2'))],
  ['structure', 'chain_id', resigned((c) => (c.chain_id = 1))],
  ['structure', 'agent_id', resigned((c) => (c.agent_id = null))],
  ['structure', 'genesis_hash', resigned((c) => (c.genesis_hash = 'ab'))],
  ['structure', 'event_count', resigned((c) => (c.event_count = 3.5))],
  ['structure', 'head_hash', resigned((c) => (c.head_hash = c.head_hash.toUpperCase()))],
  ['structure', 'issued_at', resigned((c) => (c.issued_at = '2027-01-02T08:00:01.12Z'))],
  ['structure', 'size', resigned((c) => (c.block.size = 0), [])],
  ['structure', 'size', resigned((c) => (c.event_count = 2))],
  ['structure', 'prev_hash', resigned((c) => (c.block.prev_hash = ''))],
  ['structure', 'root', resigned((c) => (c.block.root = []))],
  ['structure', 'nonce', resigned((c) => (c.block.nonce = 1))],
  ['structure', 'sequence', resigned((c) => (c.block.read.sequence = -1))],
  ['structure', 'heads', resigned((c) => c.block.read.heads.quorum.push(0))],
  ['signature', 'does not verify', sealBlock(draft, otherKey).bytes],
  ['certificate', '2 events, not 3', joined(...lines.slice(0, -1))],
  ['certificate', '4 events, not 3', joined(...lines, lines[3])],
  ['certificate', 'root', resigned((c) => (c.block.root = sha256('other')))],
  ['chain', 'head', joined(...lines.with(3, 'vote {"n":3}'))],
  ['chain', 'head', joined(...lines.with(2, lines[3]!).with(3, lines[2]!))],
  ['chain', 'head', resigned((c) => (c.event_count = 4))],
])('openBlock refuses for %s: %s', (check, cause, altered) => {
  expect(() => openBlock(altered, key.publicKey)).toThrow(
    expect.objectContaining({ check, message: expect.stringContaining(cause) }),
  );
});

test.each<[string, Partial<BlockDraft>]>([
  ['at least one event', { events: [] }],
  ['event type', { events: [{ type: 'two words', payload: '{}' }] }],
  ['one line', { events: [{ type: 'vote', payload: '{}\nvote {}' }] }],
  ['issued_at', { issuedAt: 'now' }],
])('sealBlock refuses what no reader would take: %s', (cause, change) => {
  expect(() => sealBlock({ ...draft, ...change }, key)).toThrow(cause);
});

test('proveEvent needs an event of the block whose payload is a canonical object', () => {
  expect(() => proveEvent(block, 3)).toThrow(RangeError);
  for (const payload of ['[]', '{ }']) {
    const odd = sealBlock({ ...draft, events: [{ type: 'vote', payload }] }, key).block;
    expect(() => proveEvent(odd, 0)).toThrow(EvidenceError);
  }
});

test('any change to the bytes is refused', () => {
  const edits = [fc.nat(bytes.length), fc.nat(3), fc.uint8Array({ maxLength: 2 })] as const;
  const refused = fc.property(...edits, (at, cut, added) => {
    const altered = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + cut)]);
    fc.pre(!altered.equals(bytes));
    expect(() => openBlock(altered, key.publicKey)).toThrow(EvidenceError);
  });
  fc.assert(refused, { seed: 6, numRuns: 2000 });
  for (const [at, byte] of bytes.entries()) {
    expect(() => openBlock(bytes.with(at, byte ^ 1), key.publicKey)).toThrow(EvidenceError);
  }
});
