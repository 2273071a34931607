import { encodeUtf8 } from '@aegis/evidence';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeFrames, FrameDecoder } from './frames.ts';

test('frames survive being cut anywhere', () => {
  const frame = fc.record(
    {
      sequence: fc.maxSafeNat(),
      writer: fc.string({ unit: 'grapheme-ascii' }),
      bytes: fc.uint8Array(),
    },
    { noNullPrototype: true },
  );
  const property = fc.property(fc.array(frame), fc.integer({ min: 1, max: 40 }), (frames, size) => {
    const bytes = encodeFrames(frames);
    const decoder = new FrameDecoder(1000);
    const decoded = [];
    for (let at = 0; at < bytes.length; at += size)
      decoded.push(...decoder.push(bytes.subarray(at, at + size)));
    expect(decoded).toEqual(frames);
  });
  fc.assert(property, { seed: 1 });
});

test('a page of text is not taken for a frame', () => {
  const page = encodeUtf8('<!doctype html><title>Sign in</title>');
  expect(() => [...new FrameDecoder(1 << 21).push(page)]).toThrow(RangeError);
});
