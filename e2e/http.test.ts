import { createHash, createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { STARTER_POLICY } from '@aegis/policy';
import { BOUNDS, HTTP_PATHS, REFUSAL_STATUS, requestSchema } from '@aegis/protocol';
import { generateSigningKey, privateKeyToPem, verifyPermit } from '@aegis/sdk';
import { nkeys } from '@nats-io/transport-node';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import * as z from 'zod';
import { agreeing, PLAN, scriptedModel } from '../libs/swarm/testing/index.ts';
import { eventually, ROOT, runExampleOf, TestCell } from './support/cell.ts';
import { PlainClient, releaseRequest, requestHash } from './support/plain-client.ts';
import { joinNats, plainClientOf, submitOverNats } from './support/wire.ts';

const KINDS = requestSchema.options.map(({ shape }) => shape.kind.value);
const model = await scriptedModel();
const cell = new TestCell(model.env);
const exchanges = [];
const kindsAnswered = new Set();
let demo, admin, document;

/** Objects are closed here, so that a field which the document leaves out fails too. */
function problemUnder(schema, value) {
  const text = JSON.stringify({ ...schema, $defs: document.components.schemas });
  const closed = JSON.parse(text.replaceAll('#/components/schemas/', '#/$defs/'), (_, node) =>
    node?.type === 'object' && node.properties ? { ...node, additionalProperties: false } : node,
  );
  return z.fromJSONSchema(closed).safeParse(value).error?.message;
}

const component = (name) => ({ $ref: `#/components/schemas/${name}` });

/** Asks, and holds both the request and the answer to the schemas of their kind. */
async function ask(client, request, path?) {
  const name = request.kind.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
  expect(problemUnder(component(`${name}Request`), request)).toBeUndefined();
  const answer = await client.ask(request, path);
  if (answer.error) return answer;
  expect(problemUnder(component(`${name}Answer`), answer)).toBeUndefined();
  kindsAnswered.add(request.kind);
  return answer;
}

/** As the manual says: follow a release with `show` until it and its lease have settled. */
async function settle(client, request) {
  let answer = await ask(client, request);
  while (answer.waiting_for === 'services' || answer.lease?.status === 'pending') {
    const { sealingKey: sealing_key } = client;
    answer = await ask(client, { kind: 'show', release: answer.id, wait_ms: 5000, sealing_key });
  }
  return answer;
}

const checkToken = (token) => demo.fetch('POST', '/v1/tokens/check', JSON.stringify({ token }));

beforeAll(async () => {
  await cell.up();
  [demo, admin] = [plainClientOf(cell, 'demo'), plainClientOf(cell, 'admin')];
  demo.onReply = admin.onReply = (...exchange) => exchanges.push(exchange);
  document = (await demo.fetch('GET', HTTP_PATHS.openApi)).body;
});

afterAll(() => Promise.all([cell.remove(), model.close()]));

// Every reply that any test here gets must be one that the document lists.
afterEach(() => {
  for (const [method, path, { status, headers, body }] of exchanges.splice(0)) {
    const type = headers.get('content-type').split(';')[0];
    const response = document.paths[path][method.toLowerCase()].responses[status];
    expect(response?.content[type], `${method} ${path}: ${status} ${type}`).toBeDefined();
    if (body) expect(problemUnder(response.content[type].schema, body)).toBeUndefined();
    if (body?.error) expect(response.description).toContain(body.error.code);
  }
});

describe('a client with only node:crypto and fetch', () => {
  test('gets a permit and a token, redeems the one, checks the other, and reports', async () => {
    const request = releaseRequest('dev/web', {
      params: { ticket: 7 },
      changes: [{ set: 'dev/web', document: { version: 'é😀' } }],
      credential: 'demo-token',
      sealing_key: demo.sealingKey,
    });
    const { id, permit, lease, revision, request_hash } = await settle(demo, request);
    expect(request_hash).toBe(requestHash(JSON.stringify(request)).toString('hex'));
    const use = { action: 'deploy', resource: 'dev/web' };
    expect(verifyPermit(permit, cell.trust, use).release).toBe(id);
    expect((await checkToken(demo.unseal(lease))).body).toMatchObject({ active: true, ...use });
    expect((await checkToken('made-up')).body).toEqual({ active: false });

    const proof = createHash('sha256').update(permit.request).digest('hex');
    const redeem = { kind: 'redeem', release: id, proof, nonce: 'first' };
    expect(await ask(admin, redeem)).toMatchObject({ redeemed: true });
    expect(await ask(admin, redeem)).toMatchObject({ redeemed: true });
    expect((await ask(admin, { ...redeem, nonce: 'second' })).error.code).toBe('already_redeemed');

    await ask(demo, { kind: 'report', release: id, status: 'done', detail: 'rolled out' });
    expect(await ask(demo, request)).toMatchObject({
      id,
      replayed: true,
      report: { status: 'done', detail: 'rolled out' },
      redeemed: { by: 'admin' },
    });
    expect(await ask(demo, { kind: 'state', prefix: 'dev/web' })).toEqual({
      revision,
      resources: [['dev/web', { version: 'é😀' }]],
    });
  });

  test('votes, and collects the credential later under a new sealing key', async () => {
    const fields = { credential: 'demo-token', sealing_key: demo.sealingKey };
    const { id: release, waiting_for } = await settle(demo, releaseRequest('prod/web', fields));
    expect(waiting_for).toBe('people');
    expect((await ask(admin, { kind: 'pending' })).releases).toMatchObject([{ id: release }]);
    const { request_text, policy } = await ask(admin, { kind: 'show', release });
    const request = requestHash(request_text).toString('hex');
    await ask(admin, { kind: 'vote', release, request, policy, vote: 'approve', reason: 'fine' });

    const later = new PlainClient(demo.profile);
    const show = { kind: 'show', release, wait_ms: 5000, sealing_key: later.sealingKey };
    const { lease, votes } = await settle(later, show);
    expect(votes).toMatchObject([{ operator: 'admin', vote: 'approve', reason: 'fine' }]);
    expect((await checkToken(later.unseal(lease))).body).toMatchObject({ active: true, release });
    expect(() => demo.unseal(lease)).toThrow(/authenticate/);
  });

  test('cancels', async () => {
    const { id } = await settle(demo, releaseRequest('prod/web'));
    expect((await ask(demo, { kind: 'cancel', release: id })).outcome).toBe('cancelled');
  });

  test('sends several requests under one signature, and each is answered by itself', async () => {
    const requests = [
      releaseRequest('dev/a'),
      releaseRequest('elsewhere'),
      '{ "kind" : "pending" }',
      '{',
      { kind: 'show', release: '0'.repeat(32) },
    ];
    expect(
      problemUnder(component('Envelope'), JSON.parse(demo.envelope(requests))),
    ).toBeUndefined();
    expect((await demo.submit(demo.envelope(requests))).body.answers).toMatchObject([
      { outcome: 'permitted' },
      { outcome: 'denied' },
      { releases: [] },
      { error: { code: 'malformed' } },
      { error: { code: 'not_found' } },
    ]);
  });

  test('uploads an attachment, names it in a record and downloads it', async () => {
    const { hash, reply } = await demo.upload('the diff');
    expect(reply.body).toEqual({ stored: true });
    const attachments = [{ name: 'change.diff', hash }];
    const record = { kind: 'record', type: 'patched', payload: null, attachments };
    expect(await ask(demo, record)).toEqual({ recorded: true });
    expect((await admin.attachment('download', hash)).bytes.toString('utf8', 32)).toBe('the diff');
    expect((await demo.attachment('download', '0'.repeat(64))).status).toBe(404);
    expect((await demo.attachment('upload', hash, Buffer.alloc(40))).status).toBe(400);
    kindsAnswered.add('upload').add('download');
  });

  test('files a finding, and erases its evidence', async () => {
    const { hash } = await admin.upload('the evidence');
    const against = { type: 'report', id: hash };
    const attachments = [{ name: 'evidence', hash }];
    const statement = { kind: 'statement', type: 'finding', against, text: 'Odd', attachments };
    const filed = await ask(admin, statement);
    expect(await ask(admin, statement)).toEqual(filed);
    expect(await ask(admin, { kind: 'statements', about: hash })).toEqual({ statements: [filed] });

    const { bytes } = await admin.attachment('download', hash);
    const operation = { type: 'erase', hashes: [hash] };
    await settle(admin, releaseRequest('aegis/attachments', { action: 'erase', operation }));
    expect((await admin.attachment('download', hash)).status).toBe(410);
    expect((await admin.attachment('upload', hash, bytes)).status).toBe(410);
    expect((await ask(admin, { ...statement, text: 'Again' })).error.code).toBe('erased');
    await eventually(async () => {
      const answer = await ask(admin, { kind: 'attachments', hashes: [hash] });
      expect(answer.attachments).toMatchObject([{ status: 'erased', erasure: { by: 'admin' } }]);
    });
  });

  test("reads the ledger and an agent's bundle as frames", async () => {
    const get = (client, path, request) =>
      client.fetch('GET', path, undefined, { 'aegis-envelope': client.envelope([request]) });
    const framesIn = ({ bytes }) => {
      const frames = [];
      for (let at = 0; at < bytes.length;) {
        const body = at + 14 + bytes.readUInt16BE(at + 8);
        const end = body + bytes.readUInt32BE(at + 10);
        const [label, text] = [
          bytes.toString('utf8', at + 14, body),
          bytes.toString('utf8', body, end),
        ];
        frames.push({ sequence: Number(bytes.readBigUInt64BE(at)), label, text });
        at = end;
      }
      expect(frames.at(-1)).toEqual({ sequence: 0, label: '', text: '{"end":true}' });
      return frames.filter(({ sequence }) => sequence > 0);
    };
    const [first] = framesIn(await get(admin, '/v1/ledger', { kind: 'ledger' }));
    expect(first).toEqual({
      sequence: 1,
      label: 'signer-aegis',
      text: expect.stringContaining(cell.trust.genesis),
    });
    expect((await get(demo, '/v1/ledger', { kind: 'ledger' })).status).toBe(403);
    expect((await get(admin, '/v1/ledger', { kind: 'ledger', after: 1e9 })).status).toBe(416);

    const request = { kind: 'agent_bundle', agent: 'demo' };
    const [head, ...events] = framesIn(await get(demo, '/v1/agent-bundle', request));
    expect(JSON.parse(head.text).certificate.event_count).toBe(events.length);
    kindsAnswered.add('ledger').add('agent_bundle');
  });

  test('searches the history', async () => {
    const { releases } = await ask(demo, { kind: 'releases', outcome: 'cancelled' });
    expect(releases).toMatchObject([{ agent: 'demo', resource: 'prod/web' }]);
    expect((await ask(admin, { kind: 'sql', query: "SELECT 'one'" })).rows).toEqual([['one']]);
  });

  test('stores a secret and leases it', async () => {
    const { request, version } = admin.staging('demo-token', 'pässword');
    expect((await ask(demo, request)).error.code).toBe('forbidden');
    expect(await ask(admin, request)).toEqual({ staged: true });
    const resource = 'aegis/credentials/demo-token';
    const configure = (document) =>
      settle(
        admin,
        releaseRequest(resource, { action: 'configure', changes: [{ set: resource, document }] }),
      );
    await configure({ backend: 'secret', version, ttl_ms: 60_000 });
    const fields = { credential: 'demo-token', sealing_key: demo.sealingKey };
    const { lease } = await settle(demo, releaseRequest('dev/db', fields));
    await configure({ backend: 'token', ttl_ms: 60_000 });
    expect(demo.unseal(lease)).toBe('pässword');
  });

  test('is admitted to NATS, where the same envelope gets the same answer', async () => {
    await ask(demo, { kind: 'connect', nats_user: nkeys.createUser().getPublicKey() });
    const connection = await joinNats(demo);
    const envelope = demo.envelope([releaseRequest('dev/bus')]);
    const [first] = (await submitOverNats(connection, envelope)).answers;
    await connection.close();
    expect(first.outcome).toBe('permitted');
    expect((await demo.submit(envelope)).body.answers).toEqual([{ ...first, replayed: true }]);
  });

  test('holds a lease on a tether, renews it and gives it back', async () => {
    const { tether, sequence } = await ask(demo, {
      kind: 'tether',
      ttl_ms: 60_000,
      instance: 'pod-1',
    });
    const beat = (count) =>
      ask(demo, { kind: 'heartbeat', tether, sequence, count }, '/v1/heartbeat');
    expect(await beat(0)).toEqual({ status: 'live', ended: [] });
    const fields = { credential: 'demo-token', sealing_key: demo.sealingKey, tether };
    const { id: release, lease } = await settle(demo, releaseRequest('dev/held', fields));
    expect((await ask(demo, { kind: 'tethers' })).tethers).toMatchObject([{ instance: 'pod-1' }]);
    expect((await ask(demo, { kind: 'leases' })).leases.at(-1)).toMatchObject({ release, tether });

    const renewed = await ask(demo, { kind: 'renew', release });
    expect(Date.parse(renewed.expires_at)).toBeGreaterThan(Date.parse(lease.expires_at));
    expect((await ask(demo, { kind: 'give_back', release })).status).toBe('ended');
    expect((await checkToken(demo.unseal(lease))).body).toEqual({ active: false });
    expect(await ask(demo, { kind: 'untether', tether })).toEqual({ closed: true });
    await eventually(async () => expect(await beat(1)).toEqual({ status: 'severed' }));
  });

  test('freezes and revokes, as an operator and only at the path for stops', async () => {
    const fields = { credential: 'demo-token', sealing_key: demo.sealingKey };
    const { id, lease } = await settle(demo, releaseRequest('dev/ice', fields));
    const freeze = {
      kind: 'freeze',
      scope: { prefixes: ['dev/ice'] },
      reason: 'drill',
      nonce: '1',
    };
    expect((await ask(admin, freeze)).error.message).toContain('/v1/stop');
    expect((await ask(demo, freeze, '/v1/stop')).error.code).toBe('forbidden');
    const frozen = await ask(admin, freeze, '/v1/stop');
    expect((await settle(demo, releaseRequest('dev/ice'))).outcome).toBe('denied');

    const revoke = (target) => ask(admin, { kind: 'revoke', target }, '/v1/stop');
    expect((await revoke({ type: 'agent', id: 'nobody' })).error.code).toBe('not_found');
    expect(await revoke({ type: 'lease', id })).toMatchObject({ recorded: true });
    expect((await checkToken(demo.unseal(lease))).body).toEqual({ active: false });
    await eventually(async () =>
      expect(await ask(admin, { kind: 'controls' })).toMatchObject({
        freezes: [{ id: frozen.id, by: 'admin', reason: 'drill' }],
        revocations: [{ target: { type: 'lease', id } }],
      }),
    );
  });

  test('reads the history, and rolls back by a plan', async () => {
    const resource = 'dev/undo';
    const set = (document) =>
      settle(
        demo,
        releaseRequest(resource, { params: {}, changes: [{ set: resource, document }] }),
      );
    const { revision } = await set('good');
    await set('bad');
    const to = { revision };
    expect((await ask(admin, { kind: 'diff', from: to })).changes).toEqual([
      { resource, before: 'good', after: 'bad' },
    ]);
    const plan = await ask(admin, { kind: 'plan', to, scope: { prefixes: [resource] } });
    expect(plan.cannot_undo.by_action).toEqual([{ action: 'deploy', count: 1 }]);
    const rollback = { action: 'rollback', operation: plan.operation };
    await settle(admin, releaseRequest(`aegis/rollbacks/${resource}`, rollback));
    const { versions } = await ask(admin, { kind: 'log', resource });
    expect(versions.map(({ document }) => document)).toEqual(['good', 'bad', 'good']);

    // As spec/formats.md says: the root of one change is the leaf hash of its canonical JSON.
    const { revisions } = await ask(demo, { kind: 'changes', after: revision + 1 });
    const change = { document: 'good', set: resource };
    expect(revisions).toMatchObject([{ count: 1, changes: [{ change, index: 0, path: [] }] }]);
    expect(plan.operation.changes_root).toBe(requestHash(JSON.stringify(change)).toString('hex'));
  });

  test('reports incidents, follows them, edits one plan and dismisses a case', async () => {
    const follow = async (view) => {
      while (
        ['queued', 'deliberating'].includes(view.status) ||
        view.plans.at(-1)?.outcome === 'due'
      )
        view = await ask(demo, { kind: 'case', case: view.id, after: view.version, wait_ms: 5000 });
      return view;
    };
    const report = async (script, idempotency_key) => {
      model.play(script);
      const { hash } = await demo.upload('Water is rising in the underpass.');
      const seen = { place: 'North underpass', time: '2027-01-02T08:00:00Z' };
      const attachments = [{ name: 'incident', hash }];
      return follow(await ask(demo, { kind: 'assess', idempotency_key, attachments, ...seen }));
    };
    const { id, plan, plans } = await report(agreeing('high'), 'flood');
    expect(plan).toEqual(PLAN);
    const edit = { kind: 'modify', case: id, replaces: plans[0].release, nonce: '1' };
    const modify = { ...edit, plan: { ...plan, priority: 'immediate' } };
    const [batched] = (await admin.submit(admin.envelope([modify, { kind: 'cases' }]))).body
      .answers;
    expect(batched.error.message).toContain('alone');
    await ask(admin, modify);
    const { plans: after } = await follow(await ask(admin, modify));
    expect(after).toMatchObject([{ outcome: 'cancelled' }, { outcome: 'pending', by: 'admin' }]);

    const failed = await report({}, 'unanswered');
    expect((await ask(admin, { kind: 'cases' })).cases).toMatchObject([{ id: failed.id }]);
    expect((await ask(admin, { kind: 'dismiss', case: failed.id })).undecided).toBe(false);
  });

  test('is a lens', async () => {
    const key = generateSigningKey();
    await cell.configure('aegis/lenses/plain', { keys: [key.publicKey], groups: [] });
    await cell.applyPolicy(
      STARTER_POLICY.replace(
        '\ntiers:\n',
        '\ntiers:\n  own: { lenses: [policy, plain] }\n',
      ).replace('\nrules:\n', '\nrules:\n  - { name: own, resources: [own], tier: own }\n'),
    );
    const lens = new PlainClient({
      ...demo.profile,
      agent: 'plain',
      key: createPrivateKey(privateKeyToPem(key)),
    });
    const permitted = settle(demo, releaseRequest('own'));
    const { policy, releases } = await ask(lens, { kind: 'docket', wait_ms: 20_000 });
    const [{ id: release, request_text }] = releases;
    const request = requestHash(request_text).toString('hex');
    const verdict = { kind: 'verdict', release, request, policy, vote: 'approve', reasons: [] };
    expect(await ask(lens, verdict)).toEqual({ recorded: true });
    expect((await permitted).outcome).toBe('permitted');
    expect(await ask(lens, verdict)).toEqual({ recorded: true });
    expect((await ask(lens, { ...verdict, vote: 'deny' })).error.code).toBe('conflict');
  });

  test("replaces a service's key", async () => {
    const document = await ask(admin, { kind: 'next_key', service: 'signer-cortex' });
    const resource = 'aegis/services/signer-cortex';
    const changes = [{ set: resource, document }];
    await settle(admin, releaseRequest(resource, { action: 'configure', changes }));
    const { permit } = await settle(demo, releaseRequest('dev/web'));
    expect(permit.lineage).toMatchObject([{ keys: { cortex: document.key } }]);
  });

  test('signs a browser in and out, and asks what the console asks', async () => {
    const [link, browser] = [generateSigningKey(), generateSigningKey()];
    const holding = (key) =>
      new PlainClient({ ...admin.profile, key: createPrivateKey(privateKeyToPem(key)) });
    await ask(admin, { kind: 'invite', key: link.publicKey, ttl_ms: 60_000 });
    const { expires_at } = await ask(holding(link), { kind: 'sign_in', key: browser.publicKey });
    const asked = (kind) => ask(holding(browser), { kind });
    expect(await asked('whoami')).toMatchObject({ operator: 'admin', expires_at });
    expect((await asked('sign_ins')).sign_ins).toMatchObject([{ key: browser.publicKey }]);
    expect((await asked('health')).services).toContainEqual({ name: 'capture', ready: true });
    const { items, total } = await asked('inbox');
    expect(items).toHaveLength(total);
    await asked('sign_out');
    await eventually(async () => expect((await asked('whoami')).error?.code).toBe('revoked'));
  });

  test('has by now had an answer to every kind of request', () => {
    expect([...kindsAnswered].sort()).toEqual([...KINDS].sort());
  });

  test('sees a refusal of the whole envelope in the status', async () => {
    const statusOf = async (envelope) => (await demo.submit(envelope)).status;
    expect(await statusOf('{')).toBe(400);
    expect(await statusOf(demo.envelope([{ kind: 'pending' }], { agent: 'nobody' }))).toBe(401);
    expect(await statusOf(' '.repeat(BOUNDS.envelopeBytes + 1))).toBe(413);
    expect((await demo.fetch('POST', '/v1/tokens/check', '{}')).status).toBe(400);
    expect((await demo.fetch('GET', '/v1/attachments')).status).toBe(400);
  });
});

describe('the OpenAPI document', () => {
  test('has every path and kind, and no dangling reference', () => {
    expect(document.openapi).toBe('3.1.0');
    expect(Object.keys(document.paths).sort()).toEqual(Object.values(HTTP_PATHS).sort());
    expect(document.components.schemas.Request.oneOf).toHaveLength(KINDS.length);
    const references = JSON.stringify(document).match(/(?<=#\/components\/schemas\/)\w+/g);
    expect(new Set(references)).toEqual(new Set(Object.keys(document.components.schemas)));
  });

  test.each([
    ['Request', { kind: 'release', action: 'deploy', resource: 'dev/web' }],
    ['Request', releaseRequest('dev/web', { idempotency_key: 'k', params: [] })],
    ['Request', { kind: 'show', release: 'short' }],
    ['Reply', { answers: [{ recorded: true, undocumented: 1 }] }],
    ['Reply', { answers: [{ error: { code: 'unheard_of', message: '' } }] }],
  ])('takes no %s such as %j', (name, value) => {
    expect(problemUnder(component(name), value)).toBeDefined();
  });
});

describe('docs/http.md', () => {
  const page = readFileSync(join(ROOT, 'docs/http.md'), 'utf8');

  test('has an example that runs', async () => {
    expect(await runExampleOf('docs/http.md', cell)).toMatch(/^permitted [0-9a-f]{32}\n$/);
  });

  test('has a row for every kind, and for every refusal with its status', () => {
    for (const kind of KINDS) expect(page).toContain(`| \`${kind}\``);
    for (const [code, status] of Object.entries(REFUSAL_STATUS)) {
      expect(page).toMatch(new RegExp(`\\| \`${code}\` +\\| ${status} `));
    }
  });
});
