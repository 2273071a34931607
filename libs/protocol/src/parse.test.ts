import { expect, test } from 'vitest';
import { releaseRequest, TestCell } from '../testing/index.ts';
import { boundReasons, BOUNDS, differingField, parseEnvelope, parseRequest } from './index.ts';

const text = (fields: object) => JSON.stringify(releaseRequest(fields));
const withRaw = (member: string) => `${text({}).slice(0, -1)},${member}}`;
const refusal = (code: string, message: RegExp) =>
  expect.objectContaining({ body: { code, message: expect.stringMatching(message) } });

test.each([
  ['{', /malformed/],
  [withRaw('"action":"again"'), /duplicate|twice/],
  [withRaw('"params":{"id":9007199254740993}'), /string/],
  [withRaw(`"params":{"deep":${'['.repeat(70)}${']'.repeat(70)}}`), /deep/],
  [withRaw('"__proto__":{"hidden":1}'), /__proto__/],
  [withRaw('"changes":[{"delete":"dev/web","__proto__":1}]'), /changes/],
  [text({ surprise: 1 }), /surprise/],
  [text({ resource: 'dev/../prod' }), /resource: .*"\.\."/],
  [text({ action: 'a\u001b[2J' }), /action: expected printable/],
  [text({ params: [] }), /params: expected a JSON object/],
  [text({ credential: 'demo-token' }), /needs a sealing_key/],
  [text({ changes: [{ delete: 'dev/website' }] }), /dev\/website is not under dev\/web/],
  [text({ changes: [{ delete: 'dev/web' }, { set: 'dev/web', document: 1 }] }), /named twice/],
  [text({ changes: [{ set: 'dev/web' }] }), /changes\.0/],
])('malformed request %# is refused with its cause', (request, why) => {
  expect(() => parseRequest(request)).toThrow(refusal('malformed', why));
});

test('limits are in bytes, and in requests', () => {
  const params = { text: 'é'.repeat(BOUNDS.requestBytes / 2) };
  expect(() => parseRequest(text({ params }))).toThrow(refusal('too_large', /as an attachment/));
  const envelope = {
    ...new TestCell().envelope('demo', [releaseRequest()]),
    requests: Array(BOUNDS.recordsPerEnvelope + 1).fill(''),
  };
  expect(() => parseEnvelope(JSON.stringify(envelope))).toThrow(
    refusal('too_large', /at most 1024/),
  );
});

test("a user's keys stay data", () => {
  const params = '{"__proto__":{"a":1},"constructor":2,"toJSON":3}';
  expect(JSON.stringify(parseRequest(withRaw(`"params":${params}`)).params)).toBe(params);
});

test('two requests differ in what they ask for, not in how it is delivered', () => {
  const first = releaseRequest({ params: { a: 1, b: 2 } });
  expect(
    differingField(first, {
      ...first,
      params: { b: 2, a: 1 },
      changes: [],
      nonce: 'n',
      sealing_key: 'k',
    }),
  ).toBeUndefined();
  const others = {
    action: 'x',
    resource: 'x',
    params: {},
    changes: [{ delete: 'x' }],
    if_revision: 0,
    credential: 'x',
    attachments: [{ name: 'x', hash: 'x' }],
  };
  for (const [field, value] of Object.entries(others))
    expect(differingField(first, { ...first, [field]: value })).toBe(field);
});

test('reasons are cut to what an event may carry, and stay Unicode', () => {
  const reasons = boundReasons(['half a character: \ud83d', ...Array(20).fill('😀'.repeat(600))]);
  expect(reasons).toHaveLength(BOUNDS.reasons);
  expect(
    reasons.filter((reason) => reason.length > BOUNDS.reasonLength || !reason.isWellFormed()),
  ).toEqual([]);
});
