import sodium from 'sodium-native';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import {
  canonicalJson,
  checkPermit,
  EvidenceError,
  genesisHash,
  handoverText,
  parseTrust,
  proveEvent,
  releaseId,
  requestHash,
  sealBlock,
  sha256,
  signingKeyFromSeed,
  type Permit,
  type Trust,
} from './index.ts';

const verify = vi.spyOn(sodium, 'crypto_sign_verify_detached');
afterAll(() => verify.mockRestore());

const keys = {
  cortex: signingKeyFromSeed('01'.repeat(32)),
  aegis: signingKeyFromSeed('02'.repeat(32)),
};
const trust: Trust = {
  format: 'aegis-trust/1',
  cell: 'cell',
  created_at: '2027-01-02T08:00:00.000Z',
  genesis: sha256('first block'),
  keys: { cortex: keys.cortex.publicKey, aegis: keys.aegis.publicKey },
  custody_sealing_key: sha256('custody'),
  lineage: [],
};
const request = '{"kind":"release", "idempotency_key":"k","action":"deploy","resource":"dev/web"}';
const release = releaseId('cell', 'demo', 'k');

function proof(slot: 'cortex' | 'aegis', change = {}) {
  const chain = {
    chain_id: 'cell',
    agent_id: `signer-${slot}`,
    created_at: trust.created_at,
    ...change.chain,
  };
  const own =
    slot === 'cortex' ? { expires_ms: 2000, tier: 'low' } : { expires_ms: 3000, revision: 9 };
  const payload = {
    releases: ['other', `${release}:${requestHash(request)}`],
    config: 4,
    ...own,
    ...change.payload,
  };
  const type = change.type ?? (slot === 'cortex' ? 'release.attested' : 'release.permitted');
  const filler = { type: 'note', payload: '{}' };
  const { block } = sealBlock(
    {
      chain,
      count: 10,
      head: genesisHash(chain),
      issuedAt: slot === 'cortex' ? '2027-01-02T08:00:01.000Z' : '2027-01-02T08:00:01.120Z',
      nonce: change.nonce ?? 'n',
      read: { sequence: 7, heads: { quorum: [3, sha256('head')] } },
      events: [filler, filler, filler, filler].toSpliced(change.index ?? 2, 0, {
        type,
        payload: canonicalJson(payload),
      }),
    },
    change.key ?? keys[slot],
  );
  return proveEvent(block, change.index ?? 2);
}
const permit: Permit = {
  format: 'aegis-permit/1',
  agent: 'demo',
  request,
  cortex: proof('cortex'),
  aegis: proof('aegis'),
  lineage: [],
};
const refusal = (check: string, cause: string) =>
  expect.objectContaining({ check, message: expect.stringContaining(cause) });

test('a permit gives the request, the time of the AEGIS key and the earlier expiry', () => {
  expect(checkPermit(JSON.parse(JSON.stringify(permit, null, 2)), trust)).toEqual({
    release,
    agent: 'demo',
    requestHash: requestHash(request),
    request: JSON.parse(request),
    permittedAt: '2027-01-02T08:00:01.120Z',
    expiresAtMs: 2000,
    revision: 9,
    retired: false,
  });
  for (const index of [0, 4]) {
    const aegis = proof('aegis', { index, payload: { expires_ms: 1000, revision: undefined } });
    const checked = checkPermit({ ...permit, aegis }, trust);
    expect(checked.expiresAtMs).toBe(1000);
    expect(checked.revision).toBeUndefined();
  }
});

test.each<[string, string, object]>([
  ['structure', 'has a field', { note: 'unsigned' }],
  ['structure', 'format', { format: 'aegis-permit/2' }],
  ['structure', 'permit.agent', { agent: '\ud800' }],
  ['structure', 'duplicate key', { request: request.replace('{', '{"action":"read",') }],
  ['structure', 'a release', { request: request.replace('release', 'record') }],
  ['structure', 'idempotency_key', { request: request.replace('"k"', '1') }],
  ['chain', 'another request', { request: request.replace(', ', ',') }],
  ['chain', "another agent's", { agent: 'admin' }],
  ['signature', 'permit.aegis', { aegis: permit.cortex }],
  ['signature', 'permit.cortex', { cortex: permit.aegis, aegis: permit.cortex }],
])('refuses for %s: %s', (check, cause, change) => {
  expect(() => checkPermit({ ...permit, ...change }, trust)).toThrow(refusal(check, cause));
});

describe.each(['cortex', 'aegis'] as const)('the %s proof', (slot) => {
  const deep = JSON.parse(`${'{"a":'.repeat(50_000)}0${'}'.repeat(50_000)}`);
  test.each<[string, string, unknown]>([
    ['structure', 'an object', null],
    ['structure', 'has a field', { ...permit[slot], note: 'unsigned' }],
    ['structure', 'too deep', { ...permit[slot], payload: deep }],
    ['structure', 'config', proof(slot, { payload: { config: undefined } })],
    ['structure', 'expires_ms', proof(slot, { payload: { expires_ms: '2000' } })],
    ['structure', 'revision', proof(slot, { payload: { revision: -1 } })],
    ['signature', 'trusted key', proof(slot, { key: signingKeyFromSeed('03'.repeat(32)) })],
    ['chain', 'not in the signed block', { ...permit[slot], index: 3 }],
    ['certificate', 'another cell', proof(slot, { chain: { chain_id: 'other' } })],
    ['certificate', 'not written by', proof(slot, { chain: { agent_id: 'quorum' } })],
    ['certificate', 'genesis', proof(slot, { chain: { created_at: '2026-01-02T08:00:00.000Z' } })],
    ['chain', 'the event is not release.', proof(slot, { type: 'release.denied' })],
    [
      'chain',
      'another request',
      proof(slot, { payload: { releases: [`${release}:${sha256('other')}`] } }),
    ],
    [
      'chain',
      "another agent's",
      proof(slot, {
        payload: { releases: [`${releaseId('cell', 'admin', 'k')}:${requestHash(request)}`] },
      }),
    ],
    ['chain', 'configurations', proof(slot, { payload: { config: 5 } })],
    ['chain', 'different changes', proof(slot, { payload: { changes_root: sha256('other') } })],
    ['structure', 'changes_root', proof(slot, { payload: { changes_root: 1 } })],
  ])('is refused for %s: %s', (check, cause, altered) => {
    expect(() => checkPermit({ ...permit, [slot]: altered }, trust)).toThrow(refusal(check, cause));
  });
});

test('any change to any part is refused, with the honest certificates remembered', () => {
  const places = (value, path: string[]): string[][] =>
    Object.keys(typeof value === 'object' ? value : {}).flatMap((key) => [
      [...path, key],
      ...places(value[key], [...path, key]),
    ]);
  const nudge = (value, at: number) => {
    if (typeof value === 'number') return value + 1 + (at % 3);
    if (typeof value === 'object')
      return Array.isArray(value) ? [...value, value[0]] : { ...value, extra: at };
    const place = at % value.length;
    return value.slice(0, place) + (value[place] === '1' ? '2' : '1') + value.slice(place + 1);
  };
  const edit = fc.oneof(
    fc.nat().map((at) => (parent, key: string) => (parent[key] = nudge(parent[key], at))),
    fc.jsonValue({ maxDepth: 1 }).map((value) => (parent, key: string) => (parent[key] = value)),
    fc.constant((parent, key: string) => Reflect.deleteProperty(parent, key)),
  );
  const text = JSON.stringify(permit);
  const refused = fc.property(fc.constantFrom(...places(permit, [])), edit, (path, apply) => {
    const altered = JSON.parse(text);
    checkPermit(altered, trust);
    apply(
      path.slice(0, -1).reduce((value, key) => value[key], altered),
      path.at(-1)!,
    );
    fc.pre(JSON.stringify(altered) !== text);
    expect(() => checkPermit(altered, trust)).toThrow(EvidenceError);
  });
  fc.assert(refused, { seed: 7, numRuns: 2000 });
});

describe('remembered certificates', () => {
  const verifications = (value: unknown) => {
    verify.mockClear();
    checkPermit(value, trust);
    return verify.mock.calls.length;
  };

  test('a repeat verifies no signature, until newer certificates push it out', () => {
    const fresh = {
      ...permit,
      cortex: proof('cortex', { nonce: 'fresh' }),
      aegis: proof('aegis', { nonce: 'fresh' }),
    };
    expect(verifications(fresh)).toBe(2);
    expect(verifications(structuredClone(fresh))).toBe(0);
    for (let count = 0; count < 256; count++) {
      checkPermit({ ...permit, aegis: proof('aegis', { nonce: `${count}` }) }, trust);
    }
    expect(verifications(fresh)).toBe(2);
  });

  test('one is not taken under another key', () => {
    checkPermit(permit, trust);
    const other = { ...trust.keys, aegis: signingKeyFromSeed('03'.repeat(32)).publicKey };
    expect(() => checkPermit(permit, { ...trust, keys: other })).toThrow(
      refusal('signature', 'permit.aegis'),
    );
  });

  test('changing the object that was verified does not change what is remembered', () => {
    const aegis = proof('aegis', { nonce: 'changed later' });
    checkPermit({ ...permit, aegis }, trust);
    aegis.certificate.block.read.sequence++;
    expect(() => checkPermit({ ...permit, aegis }, trust)).toThrow(
      refusal('signature', 'permit.aegis'),
    );
  });
});

describe('trust', () => {
  test('reads back', () => {
    expect(parseTrust(JSON.parse(JSON.stringify(trust)))).toEqual(trust);
  });

  test('one key in both slots is refused, even if it signed both proofs', () => {
    const oneKey = { ...trust, keys: { cortex: trust.keys.cortex, aegis: trust.keys.cortex } };
    const signedTwice = { ...permit, aegis: proof('aegis', { key: keys.cortex }) };
    expect(() => parseTrust(oneKey)).toThrow('both slots');
    expect(() => checkPermit(signedTwice, oneKey)).toThrow('both slots');
  });

  test.each<[string, object]>([
    ['has a field', { extra: 1 }],
    ['format', { format: 'aegis-permit/1' }],
    ['lineage', { lineage: null }],
    ['cell', { cell: 1 }],
    ['created_at', { created_at: '2027-01-02' }],
    ['genesis', { genesis: '' }],
    ['custody_sealing_key', { custody_sealing_key: null }],
    ['lacks aegis', { keys: { cortex: trust.keys.cortex } }],
    ['usable', { keys: { ...trust.keys, aegis: '00'.repeat(32) } }],
  ])('refuses: %s', (cause, change) => {
    expect(() => parseTrust({ ...trust, ...change })).toThrow(refusal('structure', cause));
  });
});

describe('a lineage', () => {
  const pair = (cortex: string, aegis: string) => ({
    cortex: signingKeyFromSeed(cortex.repeat(32)),
    aegis: signingKeyFromSeed(aegis.repeat(32)),
  });
  const [second, third, stolen] = [pair('11', '12'), pair('11', '22'), pair('31', '32')];
  const handover = (from: typeof keys, to: typeof keys, ordinal = 1, cell = 'cell') => {
    const next = { cortex: to.cortex.publicKey, aegis: to.aegis.publicKey };
    const text = handoverText(cell, ordinal, next);
    return { keys: next, cortex: from.cortex.sign(text), aegis: from.aegis.sign(text) };
  };
  const under = (signers: typeof keys, lineage: unknown) => ({
    ...permit,
    cortex: proof('cortex', { key: signers.cortex }),
    aegis: proof('aegis', { key: signers.aegis }),
    lineage,
  });
  const lineage = [handover(keys, second), handover(second, third, 2)];

  test('leads from the first keys to later ones, and retires those that the trust file knows are replaced', () => {
    const permits = [keys, second, third].map((signers, age) =>
      under(signers, lineage.slice(0, age)),
    );
    const retired = (known: number) => {
      const parsed = parseTrust({ ...trust, lineage: lineage.slice(0, known) });
      return permits.map((one) => checkPermit(one, parsed).retired);
    };
    expect([0, 1, 2].map(retired)).toEqual([
      [false, false, false],
      [true, false, false],
      [true, true, false],
    ]);
  });

  test('admits only the keys at its end', () => {
    for (const altered of [under(keys, lineage), under(second, lineage), under(third, [])])
      expect(() => checkPermit(altered, trust)).toThrow(refusal('signature', 'trusted key'));
  });

  test.each([
    ['the Cortex key alone signed', [handover({ ...stolen, cortex: keys.cortex }, stolen)]],
    ['the AEGIS key alone signed', [handover({ ...stolen, aegis: keys.aegis }, stolen)]],
    ['was signed for other keys', [{ ...lineage[0], keys: handover(keys, stolen).keys }]],
    ['was signed for another cell', [handover(keys, stolen, 1, 'other')]],
    ['was signed for another place', [handover(keys, stolen, 2)]],
    ['replaced keys signed', [lineage[0], handover(keys, stolen, 2)]],
  ])('is refused with a handover that %s', (_, forged) => {
    checkPermit(under(third, lineage), trust);
    const refused = refusal('signature', 'not signed by both');
    expect(() => checkPermit(under(stolen, forged), trust)).toThrow(refused);
    expect(() => parseTrust({ ...trust, lineage: forged })).toThrow(refused);
  });

  test('cannot hand both slots to one key', () => {
    const one = pair('31', '31');
    expect(() => checkPermit(under(one, [handover(keys, one)]), trust)).toThrow('both slots');
  });

  test("cannot branch off the trust file's, even to rejoin it", () => {
    const branch = [handover(keys, stolen), handover(stolen, third, 2)];
    for (const branched of [under(stolen, branch.slice(0, 1)), under(third, branch)]) {
      expect(checkPermit(branched, trust).retired).toBe(false);
      expect(() => checkPermit(branched, { ...trust, lineage })).toThrow(
        refusal('signature', 'departs'),
      );
    }
  });

  test('of more than 1,000 handovers is refused unread', () => {
    expect(() => checkPermit(under(second, Array(1001).fill(lineage[0])), trust)).toThrow(
      refusal('structure', 'up to 1000'),
    );
  });
});
