import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventHash, frame, genesisHash, sha256 } from './index.ts';

test('a frame counts UTF-8 bytes and keeps its fields apart', () => {
  expect(frame('t', { b: 'é😀', a: '' })).toBe('14:aegis-bundle/1,1:t,1:b,6:é😀,1:a,0:,');
});

test("the genesis hash is that of the specification's example, in any key order", () => {
  const chain = { created_at: '2027-01-02T08:00:00.000Z', agent_id: 'capture', chain_id: 'cell' };
  expect(genesisHash(chain)).toBe(
    'ff4c96bcd4c9278c7a8a34520acd66236b29f538c8b1e1743cc7224c7586971f',
  );
});

test('an event hash is the hash of its frame', () => {
  const text = fc.string({ unit: 'binary' });
  const framed = fc.property(fc.maxSafeNat(), text, text, (seq, event_type, timestamp) => {
    const [payload_hash, prev_hash] = [sha256(event_type), sha256(timestamp)];
    const fields = { seq_number: String(seq), event_type, timestamp, payload_hash, prev_hash };
    expect(eventHash(seq, event_type, timestamp, payload_hash, prev_hash)).toBe(
      sha256(frame('event', fields)),
    );
  });
  fc.assert(framed, { seed: 4 });
});
