import { generateKeyPairSync } from 'node:crypto';
import { BOUNDS, REFUSAL_STATUS } from '@aegis/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TestCell } from './support/cell.ts';
import { readLedger } from './support/ledger.ts';
import { PlainClient, releaseRequest, validity } from './support/plain-client.ts';
import { joinNats, plainClientOf, submitOverNats } from './support/wire.ts';

// Put together here, so that scanners of this repository do not take them for real ones.
const AWS_KEY = ['AKIA', 'E2ETESTKEY000001'].join('');
const PASSWORD = ['correct', 'horse', 'e2e'].join('-');
const USED = releaseRequest('dev/used', { params: { amount: 1 } });

const cell = new TestCell();
let demo, nats;

const good = () => releaseRequest('dev/web');
const signed = (request) => demo.envelope([request]);
const withFields = (fields) => signed(releaseRequest('dev/web', fields));
/** For what JSON.stringify would never write. */
const withParams = (text) => signed(`${JSON.stringify(good()).slice(0, -1)},"params":${text}}`);
const signedWith = (overrides) => demo.envelope([good()], overrides);
const altered = (fields) => JSON.stringify({ ...JSON.parse(signed(good())), ...fields });
const many = (count, request) => demo.envelope(Array.from({ length: count }, request));
const record = (payload) => ({ kind: 'record', type: 'note', payload });
const stranger = () =>
  new PlainClient({ ...demo.profile, key: generateKeyPairSync('ed25519').privateKey });

// prettier-ignore
const BAD_ENVELOPES = [
  ['an empty body', 'malformed', /malformed/, () => ''],
  ['text that is not JSON', 'malformed', /line 1, column 1/, () => 'deploy dev/web'],
  ['JSON that is cut short', 'malformed', /line 1/, () => signed(good()).slice(0, -9)],
  ['an array', 'malformed', /expected object/, () => '[]'],
  ['a missing signature', 'malformed', /signature/, () => altered({ signature: undefined })],
  ['an unknown field', 'malformed', /approved/, () => altered({ approved: true })],
  ['no request', 'malformed', /requests/, () => demo.envelope([])],
  ['a request that is not a string', 'malformed', /requests.0.*string/, () => altered({ requests: [good()] })],
  ['a time without milliseconds', 'malformed', /issued_at.*milliseconds/, () => signedWith({ issued_at: '2027-01-02T08:00:00Z' })],
  ['a duplicate key', 'malformed', /duplicate key/, () => `{"agent":"admin",${signed(good()).slice(1)}`],
  ['nesting 100,000 deep', 'malformed', /nesting/, () => '['.repeat(100_000)],
  ['Latin-1', 'malformed', /not UTF-8/, () => Buffer.from(withFields({ action: 'déployer' }), 'latin1')],
  ['a record beside a release', 'malformed', /only records/, () => demo.envelope([good(), record(1)])],
  ['too many bytes', 'too_large', /655360/, () => ' '.repeat(BOUNDS.envelopeBytes) + signed(good())],
  ['too many requests', 'too_large', /at most 64/, () => many(65, good)],
  ['too many records', 'too_large', /at most 1024/, () => many(1025, () => record(1))],
  ['an unknown agent', 'unknown_agent', /named nobody/, () => signedWith({ agent: 'nobody' })],
  ['an agent named constructor', 'unknown_agent', /named constructor/, () => signedWith({ agent: 'constructor' })],
  ['an unregistered key', 'bad_signature', /not a key of demo/, () => stranger().envelope([good()])],
  ["another identity's name", 'bad_signature', /not a key of admin/, () => signedWith({ agent: 'admin' })],
  ['a request changed after signing', 'bad_signature', /does not match/, () => altered({ requests: [JSON.stringify(good())] })],
  ['an expiry changed after signing', 'bad_signature', /does not match/, () => altered(validity(0, 200_000))],
  ["another cell's request", 'wrong_cell', /another cell/, () => signedWith({ cell: 'f'.repeat(32) })],
  ["another cell's request, readdressed", 'bad_signature', /does not match/, () => signedWith({ cell: 'f'.repeat(32) }).replace('f'.repeat(32), cell.trust.cell)],
  ['a clock 10 minutes ahead', 'clock_skew', /clock skew.* (59\d|600) s ahead/, () => signedWith(validity(600_000, 60_000))],
  ['a clock 10 minutes behind', 'clock_skew', /60\d s behind.*clock skew/, () => signedWith(validity(-600_000, 60_000))],
  ['a life of an hour', 'clock_skew', /at most 300 s/, () => signedWith(validity(0, 3_600_000))],
];

// prettier-ignore
const BAD_REQUESTS = [
  ['text that is not JSON', 'malformed', /line 1, column 1/, () => signed('deploy')],
  ['an unknown kind', 'malformed', /kind/, () => signed({ kind: 'permit' })],
  ['a misspelt field', 'malformed', /parms/, () => withFields({ parms: {} })],
  ['a missing action', 'malformed', /action/, () => withFields({ action: undefined })],
  ['a control character', 'malformed', /action.*printable/, () => withFields({ action: 'a\u001b[2J' })],
  ['a .. segment', 'malformed', /resource.*"\.\."/, () => signed(releaseRequest('dev/../prod'))],
  ['a change outside the resource', 'malformed', /prod\/web is not under/, () => withFields({ changes: [{ delete: 'prod/web' }] })],
  ['a credential without a sealing key', 'malformed', /sealing_key/, () => withFields({ credential: 'demo-token' })],
  ['a duplicate key', 'malformed', /duplicate key/, () => withParams('{"a":[{"b":1,"b":2}]}')],
  ['a duplicate key in another spelling', 'malformed', /duplicate key/, () => withParams('{"a":1,"\\u0061":2}')],
  ['a big integer', 'malformed', /as a string/, () => withParams('{"id":9007199254740993}')],
  ['a number beyond doubles', 'malformed', /too large/, () => withParams('{"x":1e999}')],
  ['a lone surrogate', 'malformed', /surrogate/, () => withParams('{"x":"\\ud800"}')],
  ['nesting 65 deep', 'malformed', /nesting.*64/, () => withParams(`{"x":${'['.repeat(63)}${']'.repeat(63)}}`)],
  ['a NATS user with a wrong checksum', 'malformed', /nats_user/, () => signed({ kind: 'connect', nats_user: `U${'A'.repeat(55)}` })],
  ['an upload outside its path', 'malformed', /\/v1\/attachments/, () => signed({ kind: 'upload', hash: '0'.repeat(64) })],
  ['too many bytes', 'too_large', /262144.*attachment/, () => withFields({ params: { text: 'é'.repeat(BOUNDS.requestBytes / 2) } })],
  ['an attachment never uploaded', 'not_found', /notes has not been uploaded/, () => withFields({ attachments: [{ name: 'notes', hash: '0'.repeat(64) }] })],
  ['a revision yet to come', 'not_found', /no revision 999/, () => signed({ kind: 'state', at: { revision: 999 } })],
  ['a reused key with other content', 'key_reused', /params differs/, () => signed({ ...USED, params: { amount: 2 } })],
  ['a secret in params', 'secret_in_request', /AWS access key, at params.env.0/, () => withFields({ params: { env: [AWS_KEY] } })],
  ['a secret in a document', 'secret_in_request', /document.password/, () => withFields({ changes: [{ set: 'dev/web', document: { password: PASSWORD } }] })],
  ['a secret spelt with escapes', 'secret_in_request', /AWS access key/, () => withParams(`{"x":"\\u0041${AWS_KEY.slice(1)}"}`)],
  ['a secret in a record', 'secret_in_request', /at payload/, () => signed(record(`key=${AWS_KEY}`))],
];

async function overHttp(envelope) {
  const { status, body } = await demo.submit(envelope);
  expect(status).toBe(body.error ? REFUSAL_STATUS[body.error.code] : 200);
  return body;
}

const requestCount = async () => (await readLedger(cell)).requests.length;
const refusal = (code, cause) => ({ error: { code, message: expect.stringMatching(cause) } });

beforeAll(async () => {
  await cell.up();
  demo = plainClientOf(cell, 'demo');
  nats = await joinNats(demo);
  expect((await demo.ask(USED)).outcome).toBe('permitted');
});

afterAll(async () => {
  await nats?.close();
  await cell.remove();
});

describe.each([
  ['HTTP', overHttp],
  ['NATS', (envelope) => submitOverNats(nats, envelope)],
])('over %s', (_, submit) => {
  /** The reply, once it is clear that the ledger gained no request and that the gate still permits. */
  async function harmless(envelope) {
    const before = await requestCount();
    const reply = await submit(envelope);
    expect((await submit(signed(good()))).answers).toMatchObject([{ outcome: 'permitted' }]);
    expect(await requestCount()).toBe(before + 1);
    return reply;
  }

  test.each(BAD_ENVELOPES)('an envelope with %s is refused as %s', async (_, code, cause, make) => {
    expect(await harmless(make())).toEqual(refusal(code, cause));
  });

  test.each(BAD_REQUESTS)('a request with %s is refused as %s', async (_, code, cause, make) => {
    const reply = await harmless(make());
    expect(reply).toEqual({ answers: [refusal(code, cause)] });
    expect(JSON.stringify(reply)).not.toMatch(new RegExp(`${AWS_KEY}|${PASSWORD}`));
  });

  test('a bad request does not sink the good one beside it', async () => {
    const requests = [releaseRequest('dev/web', { params: { key: AWS_KEY } }), good()];
    expect((await submit(demo.envelope(requests))).answers).toMatchObject([
      { error: { code: 'secret_in_request' } },
      { outcome: 'permitted' },
    ]);
  });

  test.each([
    ['a clock 50 s ahead', () => signedWith(validity(50_000, 90_000))],
    ['a clock 50 s behind', () => signedWith(validity(-50_000, 90_000))],
    ['nesting 64 deep', () => withParams(`{"x":${'['.repeat(62)}${']'.repeat(62)}}`)],
    ['the largest safe integer', () => withParams('{"id":9007199254740991}')],
    ['a placeholder for a password', () => withFields({ params: { password: '${DB_PASSWORD}' } })],
    ['a byte order mark and CRLF', () => `\ufeff${signed(good())}\r\n`],
  ])('%s is within the limits', async (_, make) => {
    expect(await submit(make())).toMatchObject({ answers: [{ outcome: 'permitted' }] });
  });
});

describe('on the other HTTP paths', () => {
  test('an oversized attachment is refused', async () => {
    const { reply } = await demo.upload(Buffer.alloc(BOUNDS.attachmentBytes + 1));
    expect(reply.body).toEqual(refusal('too_large', /16777216 for an attachment/));
  });

  test('an unknown agent stores no attachment', async () => {
    const { hash, reply } = await stranger().upload('unwanted');
    expect(reply.body).toEqual(refusal('bad_signature', /not a key of demo/));
    const download = await plainClientOf(cell, 'admin').attachment('download', hash);
    expect(download.body).toEqual(refusal('not_found', /no attachment/));
  });

  test("an agent cannot name another's attachment, which erasing its release would destroy", async () => {
    const { hash } = await plainClientOf(cell, 'admin').upload('not yours');
    const { body } = await demo.fetch(
      'POST',
      '/v1/submit',
      withFields({ attachments: [{ name: 'notes', hash }] }),
    );
    expect(body).toEqual({ answers: [refusal('not_found', /not been uploaded by demo/)] });
  });

  test('an attachment without its envelope is told which header it lacks', async () => {
    const { body } = await demo.fetch('PUT', '/v1/attachments', 'bytes');
    expect(body).toEqual(refusal('malformed', /aegis-envelope/));
  });

  test.each(['', 'null', '{"token":1}', 'aegis_0'])('%j is no token query', async (text) => {
    const { body } = await demo.fetch('POST', '/v1/tokens/check', text);
    expect(body).toEqual(refusal('malformed', /expected \{"token"/));
  });

  test('an unknown path is refused in the same form', async () => {
    expect((await demo.fetch('GET', '/v1/absent')).body).toEqual(refusal('not_found', /path/));
  });
});

test('after all that no service has restarted, and no refused secret is on disk', async () => {
  const services = await cell.services();
  expect(services.length).toBeGreaterThan(8);
  expect(services.filter(({ ready, restarts }) => !ready || restarts > 0)).toEqual([]);
  expect(cell.filesHolding(USED.idempotency_key)).not.toEqual([]);
  expect([AWS_KEY.slice(1), PASSWORD].flatMap((text) => cell.filesHolding(text))).toEqual([]);
});
