import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { leafHash, MerkleTree } from '@aegis/evidence';
import { expect, onTestFinished, test } from 'vitest';
import { TreeFile } from './tree-file.ts';

test('gives the proofs of the tree in memory between any two sizes, across reopening', () => {
  const dir = mkdtempSync(join(tmpdir(), 'aegis-tree-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const leaves = Array.from({ length: 70 }, (_, index) => leafHash(String(index)));
  leaves.forEach((leaf, size) => {
    const tree = new TreeFile(join(dir, 'tree'), size);
    tree.add(leaf);
    tree.add(leafHash('never committed'));
    tree.file.close();
  });

  const tree = new TreeFile(join(dir, 'tree'), leaves.length);
  for (let size = 1; size <= leaves.length; size++) {
    const whole = new MerkleTree(leaves.slice(0, size));
    for (let oldSize = 1; oldSize <= size; oldSize++)
      expect(tree.consistencyPath(oldSize, size)).toEqual(whole.consistencyPath(oldSize));
  }
  tree.file.close();
});
