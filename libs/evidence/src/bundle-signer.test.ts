import { expect, test } from 'vitest';
import {
  BundleBuilder,
  canonicalJson,
  checkBundle,
  genesisHash,
  handoverText,
  sealBlock,
  signingKeyFromSeed,
  type JsonObject,
  type SigningKey,
  type Trust,
} from './index.ts';

const keyOf = (digit: number) => signingKeyFromSeed(String(digit).repeat(64));
const [cortex, first, second, stranger] = [keyOf(1), keyOf(2), keyOf(3), keyOf(4)];
const created_at = '2027-01-02T08:00:00.000Z';
const trust: Trust = {
  format: 'aegis-trust/1',
  cell: 'cell',
  created_at,
  genesis: '0'.repeat(64),
  keys: { cortex: cortex.publicKey, aegis: first.publicKey },
  custody_sealing_key: '0'.repeat(64),
  lineage: [],
};
const rotated = { ...trust, lineage: [handoverTo(second)] };
const failing = (check: string) => expect.objectContaining({ check });

function handoverTo(next: SigningKey, previous = first) {
  const keys = { cortex: cortex.publicKey, aegis: next.publicKey };
  const text = handoverText('cell', 1, keys);
  return { keys, cortex: cortex.sign(text), aegis: previous.sign(text) };
}

function bundleBy(key: SigningKey, extra: JsonObject = {}, agent_id = 'demo', chain_id = 'cell') {
  const builder = new BundleBuilder({ chain_id, agent_id, created_at });
  const event = builder.append({ type: 'step', timestamp: created_at, payload: {} });
  return { ...builder.certify(key, created_at, extra), events: [JSON.parse(event)] };
}

function writerChain(key: SigningKey, writer: string, cell = 'cell') {
  const bundle = bundleBy(key, {}, writer, cell);
  const { chain } = bundle;
  const events = [{ type: 'step', payload: canonicalJson({}) }];
  const { block } = sealBlock(
    {
      chain,
      count: 0,
      head: genesisHash(chain),
      issuedAt: created_at,
      nonce: 'n',
      read: { sequence: 0, heads: {} },
      events,
    },
    key,
  );
  return { ...bundle, certificate: block.certificate, signature: block.signature };
}

test("an agent's bundle verifies on either side of a rotation, and under no other key", () => {
  expect(checkBundle(bundleBy(first), { trust: rotated })).toMatchObject({
    kind: 'agent',
    signer: { retired: true },
  });
  expect(checkBundle(bundleBy(second), { trust: rotated }).signer.retired).toBe(false);
  expect(() => checkBundle(bundleBy(cortex), { trust: rotated })).toThrow(failing('signature'));
  expect(() => checkBundle(bundleBy(second), { trust })).toThrow(failing('signature'));
});

test('a bundle may bring a newer lineage, but no forged or forked one', () => {
  expect(checkBundle(bundleBy(second, { lineage: rotated.lineage }), { trust }).events).toBe(1);
  const forged = bundleBy(stranger, { lineage: [handoverTo(stranger, stranger)] });
  expect(() => checkBundle(forged, { trust })).toThrow(failing('signature'));
  const forked = bundleBy(stranger, { lineage: [handoverTo(stranger)] });
  expect(() => checkBundle(forked, { trust: rotated })).toThrow('departs');
});

test("a writer's chain is never taken for an agent's bundle", () => {
  expect(checkBundle(writerChain(first, 'signer-aegis'), { trust }).kind).toBe('writer');
  expect(checkBundle(writerChain(cortex, 'signer-cortex'), { trust }).kind).toBe('writer');
  expect(
    checkBundle(writerChain(stranger, 'capture'), { publicKey: stranger.publicKey }).kind,
  ).toBe('writer');
  expect(() => checkBundle(writerChain(first, 'capture'), { trust })).toThrow(failing('signature'));
  expect(() => checkBundle(writerChain(first, 'signer-aegis', 'other'), { trust })).toThrow(
    failing('certificate'),
  );
  expect(() => bundleBy(first, { block: {} })).toThrow('other than block');
});
