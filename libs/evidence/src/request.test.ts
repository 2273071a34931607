import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  canonicalJson,
  merkleRoot,
  releaseId,
  sha256,
  signEnvelope,
  signingKeyFromSeed,
  statementText,
  verifySignature,
} from './index.ts';

test('a statement is the JCS of its six fields and the format, and of nothing else', () => {
  const text = fc.string({ unit: 'binary' });
  const fields = {
    root: text,
    key: text,
    cell: text,
    agent: text,
    issued_at: text,
    expires_at: text,
  };
  const canonical = fc.property(fc.record(fields), (statement) => {
    const wider = { ...statement, format: 'other', signature: 'x' };
    expect(statementText(wider)).toBe(canonicalJson({ ...statement, format: 'aegis-request/1' }));
  });
  fc.assert(canonical, { seed: 5 });
});

test('an envelope signs the root of the exact requests, for one cell', () => {
  const key = signingKeyFromSeed('01'.repeat(32));
  const requests = ['{"a":1}', '{ "a": 1 }', '{"b":"é"}'];
  const issuedAtMs = Date.parse('2027-01-02T08:00:00.120Z');
  const envelope = signEnvelope(
    { cell: 'cell', agent: 'demo', issuedAtMs, validForMs: 30_000, requests },
    key,
  );
  expect(envelope).toEqual({
    cell: 'cell',
    agent: 'demo',
    key: key.publicKey,
    issued_at: '2027-01-02T08:00:00.120Z',
    expires_at: '2027-01-02T08:00:30.120Z',
    requests,
    signature: expect.any(String),
  });
  const root = merkleRoot(requests.map((text) => sha256(`\0${text}`)));
  const holds = (change: object) =>
    verifySignature(
      key.publicKey,
      statementText({ ...envelope, root, ...change }),
      envelope.signature,
    );
  expect(holds({})).toBe(true);
  expect(holds({ cell: 'other' })).toBe(false);
});

test('a release id frames the cell, the agent and the idempotency key', () => {
  const framed = '14:aegis-bundle/1,7:release,4:cell,1:c,5:agent,4:demo,15:idempotency_key,2:é,';
  expect(releaseId('c', 'demo', 'é')).toBe(sha256(framed).slice(0, 32));
});
