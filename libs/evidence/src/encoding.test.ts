import { expect, test } from 'vitest';
import {
  decodeUtf8,
  encodeUtf8,
  EvidenceError,
  fromBase64,
  fromHex,
  isTimestamp,
  keyedHash,
  randomHex,
  toBase64,
  toHex,
} from './index.ts';

test('bytes have one spelling in hex and one in base64', () => {
  expect(toBase64(fromHex('00ff'))).toBe('AP8=');
  expect(toHex(fromBase64('AP8='))).toBe('00ff');
  for (const text of ['0', '00FF', '0x00', '00\n']) {
    expect(() => fromHex(text), text).toThrow(EvidenceError);
  }
  for (const text of ['AP8', 'AP9=', 'AB==', 'AP8=\n', 'A-_A', 'AA==AA==', '====']) {
    expect(() => fromBase64(text), text).toThrow(EvidenceError);
  }
});

test('decodeUtf8 drops a byte order mark and refuses bad bytes', () => {
  expect(decodeUtf8(encodeUtf8('\uFEFFé😀'))).toBe('é😀');
  for (const hex of ['ff', 'c080', 'eda080', 'e282']) {
    expect(() => decodeUtf8(fromHex(hex)), hex).toThrow('not valid UTF-8');
  }
});

test('keyedHash is HMAC-SHA-256 (RFC 4231, case 1)', () => {
  expect(keyedHash('0b'.repeat(20), 'Hi There')).toBe(
    'b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7',
  );
});

test('randomHex never repeats across refills of its pool', () => {
  const values = Array.from({ length: 2000 }, () => randomHex(12));
  expect(new Set(values).size).toBe(2000);
  expect(values.every((value) => value.length === 24)).toBe(true);
  expect(randomHex(5000)).toHaveLength(10_000);
  expect(() => randomHex(-1)).toThrow(RangeError);
});

test('a timestamp is a real UTC instant with exactly three decimals', () => {
  expect(isTimestamp('2028-02-29T23:59:59.120Z')).toBe(true);
  const others = [
    '2027-02-29T08:00:00.000Z',
    '2027-13-01T08:00:00.000Z',
    '2027-01-02T24:00:00.000Z',
    '2027-01-02T08:00:00Z',
    '2027-01-02T08:00:00.000123Z',
    '2027-01-02T08:00:00.000+00:00',
    0,
  ];
  expect(others.filter(isTimestamp)).toEqual([]);
});
