import { createHash, createPublicKey, verify } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import {
  cosignCheckpoint,
  formatCosignerKey,
  formatVerifierKey,
  generateSigningKey,
  openCheckpoint,
  parseCosignerKey,
  publicKeyToPem,
  sha256,
  signCheckpoint,
  verifyCosignatures,
} from './index.ts';

const [log, first, second] = [0, 1, 2].map(generateSigningKey);
const checkpoint = { origin: 'aegis/cell', size: 7, root: sha256('root') };
const note = signCheckpoint(checkpoint, log!);
const one = { name: 'witness.example/one', publicKey: first!.publicKey };
const two = { name: 'witness.example/two', publicKey: second!.publicKey };
const lineOne = cosignCheckpoint(note, one.name, first!, 1_800_000_000);
const lineTwo = cosignCheckpoint(note, two.name, second!, 1_800_000_001);

describe('cosignatures', () => {
  it('has the bytes that C2SP lays down', () => {
    const bytes = Buffer.from(lineOne.trim().split(' ')[2]!, 'base64');
    const id = createHash('sha256')
      .update(`${one.name}\n\x04`)
      .update(one.publicKey, 'hex')
      .digest();
    expect(bytes.subarray(0, 4)).toEqual(id.subarray(0, 4));
    expect(bytes.readBigUInt64BE(4)).toBe(1_800_000_000n);
    const signed = `cosignature/v1\ntime 1800000000\n${note.split('\n\n')[0]}\n`;
    const key = createPublicKey(publicKeyToPem(one.publicKey));
    expect(verify(null, Buffer.from(signed), key, bytes.subarray(12))).toBe(true);
  });

  it('takes lines in any order, and ignores unknown signers', () => {
    const [body, own] = note.split('\n\n');
    const cosigned = `${body}\n\n${lineTwo}— stranger AAAAAAAA\n${own}${lineOne}`;
    expect(openCheckpoint(cosigned, { name: 'aegis/cell', publicKey: log!.publicKey })).toEqual(
      checkpoint,
    );
    expect(verifyCosignatures(cosigned, [one])).toEqual([
      { witness: one, timeSeconds: 1_800_000_000 },
    ]);
    expect(verifyCosignatures(cosigned, [one, two])).toHaveLength(2);
    expect(verifyCosignatures(note, [one, two])).toEqual([]);
  });

  it('refuses a cosignature of another checkpoint', () => {
    const other = signCheckpoint({ ...checkpoint, size: 8 }, log!);
    expect(() => verifyCosignatures(other + lineOne, [one])).toThrow('does not verify');
  });

  it('counts one key once, under however many names', () => {
    const cosigned = note + lineOne + lineOne + cosignCheckpoint(note, 'alias', first!, 5);
    expect(verifyCosignatures(cosigned, [one, { ...one, name: 'alias' }])).toHaveLength(1);
  });

  it("tells a cosigner's verifier key from a log's", () => {
    expect(parseCosignerKey(formatCosignerKey(one))).toEqual(one);
    expect(() => parseCosignerKey(formatVerifierKey(one))).toThrow('0x04');
  });
});
