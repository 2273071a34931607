import { expect, test } from 'vitest';
import { trustFingerprint } from './fingerprint.ts';

const trust = {
  cell: 'cell',
  created_at: '2027-01-02T08:00:00.000Z',
  genesis: '0'.repeat(64),
  keys: { cortex: '1'.repeat(64), aegis: '2'.repeat(64) },
};

test('a fingerprint is eight groups, and changes with all that it stands for', () => {
  const other = '3'.repeat(64);
  const fingerprints = [
    {},
    { cell: 'other' },
    { created_at: '2027-01-02T08:00:00.001Z' },
    { genesis: other },
    { keys: { ...trust.keys, cortex: other } },
    { keys: { ...trust.keys, aegis: other } },
    { keys: { cortex: trust.keys.aegis, aegis: trust.keys.cortex } },
  ].map((change) => trustFingerprint({ ...trust, ...change }));
  expect(fingerprints[0]).toMatch(/^[0-9a-f]{4}(-[0-9a-f]{4}){7}$/);
  expect(new Set(fingerprints).size).toBe(fingerprints.length);
});
