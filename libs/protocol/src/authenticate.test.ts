import { requestHash } from '@aegis/evidence';
import { expect, test } from 'vitest';
import { releaseRequest, TestCell } from '../testing/index.ts';
import { authenticate } from './index.ts';

const cell = new TestCell();
const nowMs = cell.clock.nowMs();
const signed = (altered = {}, as = 'demo') => cell.envelope(as, [releaseRequest()], altered);
const signer = (envelope) =>
  authenticate(cell.view, envelope, envelope.requests.map(requestHash), nowMs).name;

test.each([0, 60_000, -60_000])('an envelope signed %i ms from now names its signer', (skewMs) => {
  expect(signer(signed({ issuedAtMs: nowMs + skewMs }))).toBe('demo');
});

test.each([
  ['wrong_cell', /another cell/, signed({ cell: 'another' })],
  ['unknown_agent', /named constructor/, signed({}, 'constructor')],
  ['bad_signature', /not a key of demo/, signed({ agent: 'demo' }, 'other')],
  ['bad_signature', /does not match/, { ...signed(), requests: signed().requests }],
  [
    'bad_signature',
    /does not match/,
    { ...signed(), expires_at: new Date(nowMs + 1).toISOString() },
  ],
  ['clock_skew', /signed 90 s ahead/, signed({ issuedAtMs: nowMs + 90_000 })],
  ['clock_skew', /signed 90 s behind.*clock skew/, signed({ issuedAtMs: nowMs - 90_000 })],
  ['clock_skew', /at most 300 s/, signed({ validForMs: 300_001 })],
])('%s: %s', (code, message, envelope) => {
  expect(() => signer(envelope)).toThrow(
    expect.objectContaining({ body: { code, message: expect.stringMatching(message) } }),
  );
});
