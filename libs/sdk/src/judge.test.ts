import type { ServerResponse } from 'node:http';
import { releaseId } from '@aegis/evidence';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { listen } from '../../swarm/testing/index.ts';
import { judgeSafely, lensRelease } from './judge.ts';
import { opaJudge, webhookJudge } from './remote-judges.ts';

const entry = {
  id: releaseId('cell', 'demo', 'k'),
  agent: 'demo',
  request_text: '{"kind":"release","idempotency_key":"k","action":"refund","resource":"a"}',
  requested_at: '',
  expires_at: '',
};
const release = lensRelease('cell', entry);
const token = 'a-token-of-no-format';
let respond: (response: ServerResponse) => unknown;
let server;
let paths: string[] = [];

beforeAll(async () => {
  server = await listen(async (request, response) => {
    paths.push(`${request.url} ${request.headers.authorization}`);
    respond(response);
  });
});
afterAll(() => server.close());

const error = (reason: string) => ({ vote: 'error', reasons: [expect.stringContaining(reason)] });
const answer = (body: string) => (response: ServerResponse) => response.end(body);

test('a request under another name is not judged', () => {
  expect(() => lensRelease('cell', { ...entry, agent: 'admin' })).toThrow('another request');
});

test.each([
  ['throws', () => Promise.reject(new Error('no database')), 'no database'],
  ['never answers', () => new Promise(() => undefined), 'no answer within'],
  [
    'blocks past its time',
    () => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250), { vote: 'approve' }),
    'no answer within',
  ],
  ['returns true', () => true, 'malformed'],
  ['misspells raise', () => ({ vote: 'approve', rise: true }), 'malformed'],
])('a judge that %s votes error', async (_, judge, reason) => {
  expect(await judgeSafely(judge, release, 200)).toEqual(error(reason));
});

test('reasons are bounded, and hold no secret', async () => {
  const reasons = ['DB_PASSWORD=correct-horse', ...Array(20).fill('a'.repeat(2000))];
  const verdict = await judgeSafely(() => ({ vote: 'deny', reasons }), release, 10_000);
  expect(verdict.reasons[0]).toMatch(/^\[withheld/);
  expect(verdict.reasons.map(({ length }) => length).slice(1)).toEqual(Array(15).fill(1000));
});

test.each([
  [webhookJudge, answer('{"vote":"approve"}'), { vote: 'approve', reasons: [] }],
  [
    webhookJudge,
    answer(`{"vote":"deny","reasons":["${token}"]}`),
    { vote: 'deny', reasons: [expect.stringContaining('withheld')] },
  ],
  [webhookJudge, answer('approve'), error('not answer with JSON')],
  [webhookJudge, answer('{"vote":"deny","vote":"approve"}'), error('not answer with JSON')],
  [webhookJudge, answer(`{"vote":"approve"}${' '.repeat(70_000)}`), error('more than')],
  [
    webhookJudge,
    (response) => response.writeHead(500).end('{"vote":"approve"}'),
    error('status 500'),
  ],
  [
    webhookJudge,
    (response) => response.writeHead(307, { location: '/other' }).end(),
    error('status 307'),
  ],
  [webhookJudge, (response) => response.destroy(), error('cannot be reached')],
  [opaJudge, answer('{"result":true}'), { vote: 'approve', reasons: [] }],
  [
    opaJudge,
    answer('{"result":{"allow":false,"reasons":["no"]}}'),
    { vote: 'deny', reasons: ['no'] },
  ],
  [opaJudge, answer('{}'), error('undefined')],
  [opaJudge, answer('{"result":"true"}'), error('malformed')],
])('remote answer %#', async (judgeAt, reply, verdict) => {
  [respond, paths] = [reply, []];
  expect(await judgeSafely(judgeAt(`${server.url}/judge`, { token }), release, 10_000)).toEqual(
    verdict,
  );
  expect(paths).toEqual([`/judge Bearer ${token}`]);
});

test('an answer that never ends is cut off', async () => {
  respond = (response) => response.write('{"vote":"approve"');
  expect(await judgeSafely(webhookJudge(server.url), release, 200)).toEqual(error('no answer'));
});
