import { readFileSync } from 'node:fs';
import { decodeUtf8, EvidenceError } from '@aegis/evidence';
import { expect, it } from 'vitest';
import { anchorFrom } from './files.ts';
import {
  buildSample,
  forEditing,
  readSpecimen,
  recertify,
  rehash,
  specimenText,
  verifySpecimen,
} from './specimen.ts';

const VECTORS = new URL('../../../../spec/vectors/bundles/', import.meta.url);
const read = (name: string) => readFileSync(new URL(name, VECTORS));

it('moves the fault from check to check as a forger covers an edit', () => {
  const { specimen, publicKeyPem } = buildSample();
  const anchor = anchorFrom(publicKeyPem);
  expect(verifySpecimen(specimen, anchor)).toMatchObject({ events: 3 });
  const events = specimen.events.map((event) => forEditing(event).replace(': 40', ': 400'));
  const edited = readSpecimen(specimenText({ ...specimen, events }));
  expect(verifySpecimen(edited, anchor)).toMatchObject({ check: 'chain', seqNumber: 2 });
  expect(verifySpecimen(rehash(edited), anchor)).toMatchObject({ check: 'certificate' });
  expect(verifySpecimen(recertify(rehash(edited)), anchor)).toMatchObject({ check: 'signature' });
});

it('judges every bundle among the vectors as the specification does', () => {
  const anchor = anchorFrom(read('key.pub.pem').toString());
  const checkOf = (file: string) => {
    try {
      const finding = verifySpecimen(readSpecimen(decodeUtf8(read(file))), anchor);
      return finding instanceof EvidenceError ? finding.check : undefined;
    } catch (error) {
      return (error as EvidenceError).check;
    }
  };
  const expected: { file: string; check?: string }[] = JSON.parse(read('expected.json').toString());
  expect(expected.length).toBeGreaterThan(100);
  expect(expected.map(({ file }) => [file, checkOf(file)])).toEqual(
    expected.map(({ file, check }) => [file, check]),
  );
});
