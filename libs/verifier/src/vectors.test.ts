import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { publicKeyToPem } from '@aegis/evidence';
import { expect, test } from 'vitest';
import { KEY, verdictOn } from '../testing/bundles.ts';
import { bundleVectors } from '../testing/vectors.ts';

const folder = fileURLToPath(new URL('../../../spec/vectors/bundles/', import.meta.url));
const vectors = bundleVectors();
const cases = vectors.map(({ file, expected }) => JSON.stringify({ file, ...expected }));
const files = [
  ...vectors,
  { file: 'expected.json', content: `[\n${cases.join(',\n')}\n]\n` },
  { file: 'key.pub.pem', content: publicKeyToPem(KEY.publicKey) },
];

if (process.env.WRITE_VECTORS) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const { file, content } of files) writeFileSync(folder + file, content);
}

test('the published vectors are the generated ones (WRITE_VECTORS=1 writes them again)', () => {
  expect(readdirSync(folder).sort()).toEqual(files.map(({ file }) => file).sort());
  for (const { file, content } of files) {
    expect(readFileSync(folder + file, 'latin1'), file).toBe(
      Buffer.from(content).toString('latin1'),
    );
  }
});

test.each(vectors)('$file, wherever its chunks end', async ({ content, expected }) => {
  for (const chunkBytes of [1, 7, 700, 65_536]) {
    expect(await verdictOn(content, chunkBytes)).toMatchObject(expected);
  }
});
