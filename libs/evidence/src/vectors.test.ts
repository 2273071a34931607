import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import * as evidence from './index.ts';
import * as native from './primitives/native.ts';
import * as portable from './primitives/portable.ts';

const root = fileURLToPath(new URL('../../../../shared/data/vectors/', import.meta.url));
const read = (path: string) => readFileSync(root + path, 'utf8');
const list = (path: string) =>
  readdirSync(root + path, { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.json'),
  );
const hex = (base64: string) => Buffer.from(base64, 'base64').toString('hex');

describe.skipIf(!existsSync(root))('published vectors', () => {
  test('RFC 8785', () => {
    const names = list('rfc8785-jcs/input');
    expect(names).toHaveLength(6);
    for (const name of names) {
      const input = read(`rfc8785-jcs/input/${name}`);
      const output = read(`rfc8785-jcs/output/${name}`);
      const bytes = read(`rfc8785-jcs/outhex/${name.replace('.json', '.txt')}`).replace(/\s/g, '');
      const canonical = evidence.canonicalJson(evidence.parseStrictJson(input));
      expect(canonical, name).toBe(output);
      expect(evidence.toHex(evidence.encodeUtf8(canonical)), name).toBe(bytes);
      expect(evidence.parseCanonicalJson(output), name).toEqual(JSON.parse(input));
      expect(() => evidence.parseCanonicalJson(input), name).toThrow('canonical');
    }
  });

  test.each(Object.entries({ native, portable }))(
    'RFC 8032 on the %s primitives',
    { timeout: 60_000 },
    (_, primitives) => {
      const lines = read('rfc8032-ed25519/sign.input.first128.txt').trim().split('\n');
      const cases = [
        ...JSON.parse(read('rfc8032-ed25519/rfc8032-ed25519.json')),
        ...lines.map((line) => {
          const [secret, pub, msg, signed] = line.split(':');
          return { priv: secret!.slice(0, 64), pub, msg, sig: signed!.slice(0, 128) };
        }),
      ];
      expect(cases).toHaveLength(132);
      for (const { priv, pub, msg, sig } of cases) {
        const signer = primitives.ed25519Signer(Buffer.from(priv, 'hex'));
        const message = Buffer.from(msg, 'hex');
        const signature = Buffer.from(sig, 'hex').toString('base64');
        expect(signer.publicKey).toBe(pub);
        expect(signer.sign(message)).toBe(signature);
        expect(primitives.ed25519Verify(pub, message, signature)).toBe(true);
        expect(primitives.ed25519Verify(pub, Buffer.from(`${msg}00`, 'hex'), signature)).toBe(
          false,
        );
      }
    },
  );

  test.each(['inclusion', 'consistency'])('RFC 6962 %s', (kind) => {
    const verdicts = list(`rfc6962-merkle/${kind}`).map((name) => {
      const given = JSON.parse(read(`rfc6962-merkle/${kind}/${name}`));
      const path = (given.proof ?? []).map(hex);
      const valid =
        kind === 'inclusion'
          ? evidence.verifyInclusion({
              leafHash: hex(given.leafHash),
              index: given.leafIdx,
              size: given.treeSize,
              root: hex(given.root),
              path,
            })
          : evidence.verifyConsistency({
              oldSize: given.size1,
              newSize: given.size2,
              oldRoot: hex(given.root1),
              newRoot: hex(given.root2),
              path,
            });
      expect(valid, name).toBe(!given.wantErr);
      return valid;
    });
    expect(verdicts).toHaveLength(98);
    expect(verdicts.filter(Boolean)).toHaveLength(6);
  });

  test('RFC 6962 paths are the published ones', () => {
    const data = ['', '00', '10', '2021', '3031', '40414243', '5051525354555657'];
    const leaves = [...data, '606162636465666768696a6b6c6d6e6f'].map((leaf) =>
      evidence.leafHash(evidence.fromHex(leaf)),
    );
    for (const number of [0, 1, 2, 3, 4]) {
      const one = JSON.parse(read(`rfc6962-merkle/inclusion/${number}/happy-path.json`));
      const tree = new evidence.MerkleTree(leaves.slice(0, one.treeSize));
      expect(tree.root).toBe(hex(one.root));
      expect(tree.inclusionPath(one.leafIdx)).toEqual((one.proof ?? []).map(hex));
      const two = JSON.parse(read(`rfc6962-merkle/consistency/${number}/happy-path.json`));
      const grown = new evidence.MerkleTree(leaves.slice(0, two.size2));
      expect(grown.consistencyPath(two.size1)).toEqual((two.proof ?? []).map(hex));
    }
  });

  test("Tessera's checkpoints open, and our tree of its entries has their roots", () => {
    const keyText = read('c2sp-tlog-tessera/log.vkey');
    const key = evidence.parseVerifierKey(keyText);
    expect(evidence.formatVerifierKey(key)).toBe(keyText.trim());
    const open = (name: string) =>
      evidence.openCheckpoint(read(`c2sp-tlog-tessera/log/${name}`), key);

    const range = { size: 0, hashes: [] };
    const origin = 'example.com/log/testdata';
    expect(open('checkpoint.0')).toEqual({ origin, size: 0, root: evidence.rangeRoot(range) });
    for (let size = 1, offset = 0; size <= 15; size++) {
      const entries = readFileSync(`${root}c2sp-tlog-tessera/log/tile/entries/000.p/${size}`);
      const tile = readFileSync(`${root}c2sp-tlog-tessera/log/tile/0/000.p/${size}`);
      const leaf = evidence.leafHash(entries.subarray(offset + 2));
      offset = entries.length;
      expect(leaf).toBe(tile.subarray(-32).toString('hex'));
      evidence.appendLeaf(range, leaf);
      expect(open(`checkpoint.${size}`)).toEqual({ origin, size, root: evidence.rangeRoot(range) });
    }
    expect(open('checkpoint')).toEqual(open('checkpoint.15'));
  });
});
