import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { EvidenceError, publicKeyFromPem, publicKeyToPem, sha256 } from '@aegis/evidence';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { KEY, OTHER_KEY, sourceOf } from '../testing/bundles.ts';
import { alteration } from '../testing/tamper.ts';
import { verifyDfahBundle } from './dfah.ts';
import { DFAH_FORMAT, readFormat } from './format.ts';
import { pythonJsonOf } from './python-json.ts';

const published = fileURLToPath(new URL('../../../../shared/data/dfah/bundles/', import.meta.url));
const check = (text: string, key = KEY.publicKey) => verifyDfahBundle(sourceOf(text), key);

function made(certified = {}, payloadText = '{"n":1.5}') {
  const identity = { chain_id: 'c', agent_id: 'a', created_at: '2027-01-02T08:00:00+00:00' };
  const genesis_hash = sha256(Object.values(identity).join(''));
  let head_hash = genesis_hash;
  const events = [0, 1, 2].map((seq) => {
    const fields = {
      event_type: 'replay',
      timestamp: `2026-03-06T09:06:3${seq}`,
      payload_hash: sha256(payloadText),
      prev_hash: head_hash,
    };
    head_hash = sha256('\0'.repeat(7) + String.fromCharCode(seq) + Object.values(fields).join(''));
    return { seq, ...fields, event_hash: head_hash };
  });
  const certificate = { ...identity, genesis_hash, event_count: 3, head_hash, ...certified };
  const signature = KEY.sign(JSON.stringify(certificate, Object.keys(certificate).sort()));
  return {
    version: '1.0.0',
    chain: { ...identity, genesis_hash, events },
    certificate,
    signature,
    public_key: publicKeyToPem(KEY.publicKey),
    algorithm: 'Ed25519',
  };
}

describe.skipIf(!existsSync(published))("DFAH-Bench's own bundles", () => {
  test('all verify, and none under another key', async () => {
    const models = readdirSync(published);
    expect(models).toHaveLength(11);
    for (const model of models) {
      const text = readFileSync(`${published}${model}/bundle.json`, 'utf8');
      const { chain, public_key } = JSON.parse(text);
      expect(await readFormat(sourceOf(text))).toBe(DFAH_FORMAT);
      expect((await check(text, publicKeyFromPem(public_key))).events).toBe(chain.events.length);
      await expect(check(text, OTHER_KEY.publicKey)).rejects.toMatchObject({ check: 'signature' });
    }
  });
});

test('any alteration is refused', async () => {
  const bundle = made();
  expect((await check(JSON.stringify(bundle))).events).toBe(3);
  const property = fc.asyncProperty(alteration, async (alter) => {
    await expect(check(JSON.stringify(alter(bundle).altered))).rejects.toThrow(EvidenceError);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test("a signed certificate must name the chain's identity", async () => {
  await expect(check(JSON.stringify(made({ agent_id: 'b' })))).rejects.toMatchObject({
    check: 'certificate',
  });
});

test('letters cannot move between the type and the time, though the hash would hold', async () => {
  const text = JSON.stringify(made()).replace(
    '"replay","timestamp":"2026',
    '"replay2","timestamp":"026',
  );
  await expect(check(text)).rejects.toMatchObject({ check: 'structure', seqNumber: 0 });
});

test('a payload is hashed as Python spells it', async () => {
  const withPayload = (payload: string) =>
    JSON.stringify(made({}, '{"n":0.0}')).replace('"seq":1', `"seq":1,"payload":${payload}`);
  expect((await check(withPayload('{ "n": 0.00 }'))).withheld).toBe(2);
  await expect(check(withPayload('{"n":0}'))).rejects.toMatchObject({
    check: 'chain',
    seqNumber: 1,
  });
  expect(
    pythonJsonOf(
      '{"x":{"\\ud83d\\ude00":[1E2,-0,-0.0,1e-5,0.0001,1e16,1.5e300],"\\uffff":"1.0","10":true,"9":null}}',
      'x',
    ),
  ).toBe('{"10":true,"9":null,"\uffff":"1.0","😀":[100.0,0,-0.0,1e-05,0.0001,1e+16,1.5e+300]}');
});
