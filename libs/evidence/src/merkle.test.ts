import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import {
  appendLeaf,
  leafHash,
  merkleRoot,
  MerkleTree,
  rangeRoot,
  verifyConsistency,
  verifyInclusion,
} from './index.ts';

const leaves = Array.from({ length: 34 }, (_, index) => leafHash(`leaf ${index}`));
const node = (left: string, right: string) =>
  createHash('sha256').update(`01${left}${right}`, 'hex').digest('hex');

/** RFC 6962 section 2.1, as it is written. */
function definedRoot(hashes: string[]): string {
  if (hashes.length <= 1) return hashes[0] ?? createHash('sha256').digest('hex');
  const split = 2 ** Math.ceil(Math.log2(hashes.length) - 1);
  return node(definedRoot(hashes.slice(0, split)), definedRoot(hashes.slice(split)));
}

test('a tree and a range saved as JSON have the defined root at every size', () => {
  let range = { size: 0, hashes: [] };
  for (const [size, leaf] of leaves.entries()) {
    const expected = definedRoot(leaves.slice(0, size));
    expect(merkleRoot(leaves.slice(0, size))).toBe(expected);
    expect(rangeRoot(range)).toBe(expected);
    range = JSON.parse(JSON.stringify(range));
    appendLeaf(range, leaf);
  }
});

test('every path proves its own claim and not a neighbouring one', () => {
  for (let size = 1; size < leaves.length; size++) {
    const tree = new MerkleTree(leaves.slice(0, size));
    for (let index = 0; index < size; index++) {
      const inclusion = {
        leafHash: leaves[index]!,
        index,
        size,
        path: tree.inclusionPath(index),
        root: tree.root,
      };
      expect(verifyInclusion(inclusion)).toBe(true);
      expect(verifyInclusion({ ...inclusion, index: index + 1 })).toBe(false);

      const oldSize = index + 1;
      const oldRoot = merkleRoot(leaves.slice(0, oldSize));
      const consistency = {
        oldSize,
        oldRoot,
        newSize: size,
        newRoot: tree.root,
        path: tree.consistencyPath(oldSize),
      };
      expect(verifyConsistency(consistency)).toBe(true);
      const forkedRoot = merkleRoot(leaves.slice(1, oldSize + 1));
      expect(verifyConsistency({ ...consistency, oldRoot: forkedRoot })).toBe(false);
    }
  }
});

test('an older tree does not extend a newer one that is held', () => {
  const [held, older] = [new MerkleTree(leaves.slice(0, 9)), new MerkleTree(leaves.slice(0, 6))];
  const path = held.consistencyPath(6);
  expect(
    verifyConsistency({ oldSize: 9, oldRoot: held.root, newSize: 6, newRoot: older.root, path }),
  ).toBe(false);
});

test('sizes past 2^32 verify', () => {
  const [old, last] = leaves as [string, string];
  const [oldSize, size, root] = [2 ** 40, 2 ** 40 + 1, node(old, last)];
  expect(verifyInclusion({ leafHash: last, index: oldSize, size, path: [old], root })).toBe(true);
  expect(
    verifyConsistency({ oldSize, oldRoot: old, newSize: size, newRoot: root, path: [last] }),
  ).toBe(true);
});

test('there is no path outside the tree', () => {
  const tree = new MerkleTree(leaves.slice(0, 3));
  for (const index of [-1, 0.5, 3]) expect(() => tree.inclusionPath(index)).toThrow(RangeError);
  for (const size of [0, 4]) expect(() => tree.consistencyPath(size)).toThrow(RangeError);
});
