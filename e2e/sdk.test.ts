import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { canonicalJson } from '@aegis/evidence';
import { BOUNDS, SERVICES } from '@aegis/protocol';
import {
  checkToken,
  connect,
  NotPermittedError,
  PermitError,
  RefusedError,
  UnavailableError,
  verifyPermit,
} from '@aegis/sdk';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, runExampleOf, TestCell, times } from './support/cell.ts';
import { readLedger } from './support/ledger.ts';
import { releaseRequest } from './support/plain-client.ts';
import { plainClientOf } from './support/wire.ts';

const POLICY = `
version: 1
tiers:
  automatic: {}
  fleeting: { permit: 1s }
  reviewed: { people: 1 }
  two-people: { people: 2 }
  brief: { people: 1, expires: 1s }
rules:
  - { name: no-drops, actions: drop, resources: dev/**, deny: nothing is dropped here }
  - name: dev
    resources: dev/**
    credentials: [demo-token, short-token, db-nats, db-http, undefined-token]
    sensitive: email
    tier: automatic
  - { name: fleeting, resources: fleeting/**, tier: fleeting }
  - { name: prod, resources: prod/**, credentials: demo-token, tier: reviewed }
  - { name: vault, resources: vault/**, tier: two-people }
  - { name: brief, resources: brief/**, tier: brief }
  - { name: private, who: owner-*, resources: private/**, tier: automatic }
  - { name: administration, who: admin, resources: aegis/**, tier: automatic }
limits:
  - name: refunds
    actions: refund
    resources: [dev/payments, prod/payments]
    per: params.customer
    sum: params.amount
    max: 500
    window: 24h
`;

const cell = new TestCell();
const deploy = (resource, more = {}) => ({ action: 'deploy', resource, ...more });
const distinct = (values) => new Set(values).size;
const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable('it succeeded'),
    (error) => error,
  );
const codeOf = async (promise) => (await failureOf(promise)).code;

/** A resource that serves /NAME to the holder of a token for that very name. */
async function startResource() {
  const server = createServer(async (request, response) => {
    const token = request.headers.authorization.replace('Bearer ', '');
    const check = await checkToken(cell.url, token);
    response.writeHead(!check.active ? 401 : `/${check.resource}` === request.url ? 200 : 403);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const statusOf = async (name, token) => {
    const url = `http://127.0.0.1:${server.address().port}/${name}`;
    return (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).status;
  };
  return { statusOf, close: () => server.close() };
}

let resource, secondOperator;

beforeAll(async () => {
  await cell.up();
  await cell.applyPolicy(POLICY);
  await cell.configure('aegis/credentials/short-token', { backend: 'token', ttl_ms: 2000 });
  secondOperator = await cell.enrol('second-operator', 'operators');
  resource = await startResource();
});

afterAll(async () => {
  resource?.close();
  await cell.remove();
});

describe.each(['nats', 'http'])('over %s', (transport) => {
  const open = (profile) => cell.connect(profile, { transport });
  const own = (name) => `dev/${transport}/${name}`;
  let profile, agent, other, operator;

  beforeAll(async () => {
    profile = await cell.enrol(`owner-${transport}`);
    agent = await open(profile);
    other = await open(await cell.enrol(`other-${transport}`));
    operator = await open(secondOperator);
  });

  describe('a release', () => {
    test('is permitted, with a permit that holds for that use alone', async () => {
      const use = deploy(own('web'));
      const { id, permit, revision } = await agent.release({ ...use, set: { version: 1 } });
      const verified = verifyPermit(JSON.parse(JSON.stringify(permit)), cell.trust, use);
      expect(verified).toMatchObject({ release: id, agent: agent.agent, revision });
      for (const wrong of [
        { action: 'drop' },
        { resource: 'prod/web' },
        { agent: other.agent },
        { nowMs: verified.expiresAtMs },
      ]) {
        expect(() => verifyPermit(permit, cell.trust, { ...use, ...wrong })).toThrow(PermitError);
      }
      const edited = { ...permit, request: permit.request.replace('"version":1', '"version":2') };
      expect(() => verifyPermit(edited, cell.trust, use)).toThrow(/another request/);
      const votes = (await agent.show(id)).verdicts.map(({ lens, vote }) => `${lens} ${vote}`);
      expect(votes.sort()).toEqual(['limits approve', 'policy approve', 'risk approve']);
    });

    test.each([
      [{ action: 'drop', resource: 'dev/db' }, /nothing is dropped here/],
      [deploy('elsewhere'), /no rule/],
      [deploy('dev/db', { credential: 'root' }), /root/],
      [deploy('aegis/policy'), /no rule/],
    ])('%j is denied, says why and changes nothing', async (options, reason) => {
      const before = await cell.admin.state({ prefix: options.resource });
      const error = await failureOf(agent.release({ ...options, set: 1 }));
      expect(error).toBeInstanceOf(NotPermittedError);
      expect(error).toMatchObject({ code: 'denied', message: expect.stringMatching(reason) });
      expect(error.release.permit).toBeUndefined();
      expect(await cell.admin.state({ prefix: options.resource })).toEqual(before);
    });

    test('under ifRevision lets one of 20 racing writers win', async () => {
      const { revision } = await agent.release(deploy(own('race'), { set: -1 }));
      const results = await times(20, (set) =>
        agent.ask(deploy(own('race'), { set, ifRevision: revision })),
      );
      const outcomes = results.map(({ outcome }) => outcome);
      expect(outcomes.filter((outcome) => outcome === 'denied')).toHaveLength(19);
      const { resources } = await agent.state({ prefix: own('race') });
      expect(resources).toEqual({ [own('race')]: outcomes.indexOf('permitted') });
    });

    test('may be exactly 256 KiB, even if all of it needs escaping', async () => {
      const sized = (name, text) => agent.release(deploy(own(name), { set: text }));
      const room = BOUNDS.requestBytes - (await sized('big0', '')).permit.request.length;
      const text = '"'.repeat(room >> 1) + 'x'.repeat(room % 2);
      for (const { id, permit } of await times(4, (index) => sized(`big${index}`, text))) {
        expect(permit.request).toHaveLength(BOUNDS.requestBytes);
        expect((await agent.show(id)).request.changes[0].document).toBe(text);
      }
      expect(await codeOf(sized('big0', `${text}x`))).toBe('too_large');
    });

    test('keeps keys that mean something to JavaScript as plain text', async () => {
      const text = '{"__proto__":{"admin":true},"constructor":1,"toJSON":"x"}';
      const document = JSON.parse(text);
      await agent.release(deploy(own('odd'), { params: document, set: document }));
      const { resources } = await agent.state({ prefix: own('odd') });
      expect(JSON.stringify(resources[own('odd')])).toBe(text);
    });

    test.each([NaN, 1n, 2 ** 53 + 2, '\ud800'])('refuses the value %s', async (value) => {
      const error = await failureOf(agent.ask(deploy('dev/web', { params: { value } })));
      expect(error).toBeInstanceOf(RefusedError);
      expect(error.code).toBe('malformed');
    });
  });

  describe('people', () => {
    const vote = async (voter, id, ...ballot) => voter.vote(await voter.show(id), ...ballot);

    test('approve, and only the waiting requester gets the credential', async () => {
      const options = deploy('prod/web', { credential: 'demo-token', idempotencyKey: 'approve' });
      const { code, release: pending } = await failureOf(agent.release(options));
      expect([code, pending.waiting_for]).toEqual(['pending', 'people']);
      expect(pending.reasons.join()).toMatch(/1 operator.*admin, second-operator/);
      expect((await operator.pending()).map(({ id }) => id)).toContain(pending.id);

      const waiting = agent.release({ ...options, waitMs: 30_000 });
      await vote(operator, pending.id, 'approve', 'looks right');
      expect(await resource.statusOf('prod/web', (await waiting).credential)).toBe(200);
      const shown = await operator.show(pending.id);
      expect(shown.votes).toMatchObject([{ operator: 'second-operator', reason: 'looks right' }]);
      expect([shown.lease.status, shown.credential]).toEqual(['active', undefined]);
    });

    test('reject, for good', async () => {
      const { id } = await agent.ask(deploy('prod/web'));
      await vote(operator, id, 'deny', 'not today');
      expect(await agent.wait(id)).toMatchObject({
        outcome: 'denied',
        reasons: ['rejected by second-operator: not today'],
      });
      expect(await codeOf(vote(cell.admin, id, 'approve'))).toBe('conflict');
    });

    test('count once each, and never for their own request', async () => {
      const { id } = await agent.ask(deploy('vault/door'));
      expect(await codeOf(vote(agent, id, 'approve'))).toBe('forbidden');
      await vote(operator, id, 'approve');
      expect((await vote(operator, id, 'approve')).outcome).toBe('pending');
      await vote(cell.admin, id, 'approve');
      expect((await agent.wait(id)).outcome).toBe('permitted');

      const theirs = await operator.ask(deploy('prod/web'));
      expect(await codeOf(vote(operator, theirs.id, 'approve'))).toBe('forbidden');
      await operator.cancel(theirs.id);
    });

    test('come too late for a cancelled or an expired release', async () => {
      const { id } = await agent.ask(deploy('prod/web'));
      expect((await agent.cancel(id)).outcome).toBe('cancelled');
      const error = await failureOf(agent.release(deploy('brief/web', { waitMs: 30_000 })));
      expect(error.code).toBe('expired');
      for (const ended of [id, error.release.id]) {
        expect(await codeOf(vote(operator, ended, 'approve'))).toBe('conflict');
      }
    });

    test('who race each other and a cancel leave one ending', async () => {
      const ids = await times(10, async () => {
        const shown = await operator.show((await agent.ask(deploy('prod/race'))).id);
        await Promise.allSettled([
          operator.vote(shown, 'approve'),
          cell.admin.vote(shown, 'deny'),
          agent.cancel(shown.id),
        ]);
        return (await agent.wait(shown.id)).id;
      });
      const { decisions } = await readLedger(cell);
      const ended = [...decisions('release.permitted'), ...decisions('release.refused')];
      const ours = ended.map(({ release }) => release).filter((id) => ids.includes(id));
      expect(ours.sort()).toEqual(ids.sort());
    });
  });

  describe('credentials', () => {
    test('a token opens its own resource, until its lease ends', async () => {
      const options = deploy(own('api'), { credential: 'short-token', idempotencyKey: 'short' });
      const { credential } = await agent.release(options);
      const forged = credential.slice(0, -1) + (credential.endsWith('0') ? '1' : '0');
      expect(await resource.statusOf(own('api'), credential)).toBe(200);
      expect(await resource.statusOf(own('web'), credential)).toBe(403);
      expect(await resource.statusOf(own('api'), forged)).toBe(401);
      await eventually(async () =>
        expect(await resource.statusOf(own('api'), credential)).toBe(401),
      );
      expect(await codeOf(agent.release(options))).toBe('no_credential');
      expect(cell.filesHolding(credential)).toEqual([]);
    });

    test('one that the policy allows and nobody defined is named in the error', async () => {
      const asking = agent.release(deploy('dev/web', { credential: 'undefined-token' }));
      await expect(asking).rejects.toThrow(/no credential is named undefined-token/);
    });

    test('a stored secret is leased and replaced, and is never on disk in the clear', async () => {
      const name = `db-${transport}`;
      const store = async (value) => {
        const version = await operator.stageSecret(name, value);
        const document = { backend: 'secret', version, ttl_ms: 60_000 };
        await cell.configure(`aegis/credentials/${name}`, document);
        return version;
      };
      const lease = (idempotencyKey) =>
        agent.release(deploy('dev/db', { credential: name, idempotencyKey }));
      const [first, second] = [`${randomUUID()} é\n`, randomUUID()];
      const version = await store(first);
      expect((await lease('first')).credential).toBe(first);
      const whileStored = cell.filesHolding(first);
      const sealedFiles = () => readdirSync(join(cell.paths.serviceDir('custody'), 'secrets'));
      const { length } = sealedFiles();
      await store(second);
      expect((await lease('second')).credential).toBe(second);
      await expect(lease('first')).rejects.toThrow(/has been replaced/);
      expect(sealedFiles()).toHaveLength(length);
      expect(await codeOf(agent.stageSecret(name, 'mine'))).toBe('forbidden');

      // The version is on the ledger, which shows that the search reaches it.
      expect(cell.filesHolding(version).join()).toContain(cell.paths.natsDir);
      const spellings = [first.slice(0, 36), second].flatMap((value) => [
        value,
        Buffer.from(value).toString('hex'),
        ...[0, 1, 2].map((skip) => btoa(value.slice(skip, skip + 30))),
      ]);
      expect([...whileStored, ...spellings.flatMap((text) => cell.filesHolding(text))]).toEqual([]);
    });
  });

  describe('once', () => {
    test('a repeated key gives a new client the first outcome, credential and report', async () => {
      const options = deploy(own('once'), {
        set: 1,
        credential: 'demo-token',
        attachments: { plan: 'step 1' },
        idempotencyKey: 'order 17 / é',
      });
      const { id, revision, credential, replayed } = await agent.release(options);
      expect(replayed).toBeUndefined();
      const again = async () => (await open(profile)).release(options);
      const repeat = await again();
      expect(repeat).toMatchObject({ id, revision, credential, replayed: true });
      expect(repeat.report).toBeUndefined();

      await agent.report(id, 'failed', 'timed out');
      expect((await again()).report).toMatchObject({ status: 'failed', detail: 'timed out' });
      await agent.report(id, 'done');
      expect((await again()).report.status).toBe('done');
      expect(await codeOf(agent.report(id, 'failed'))).toBe('conflict');
      expect(await codeOf(agent.ask({ ...options, set: 2 }))).toBe('key_reused');
      expect((await other.release(options)).id).not.toBe(id);
    });

    test('100 concurrent uses of one key give one release and one lease', async () => {
      const clients = await times(10, () => open(profile));
      const options = deploy(own('key'), { set: 1, credential: 'demo-token', idempotencyKey: 'k' });
      const results = await times(100, (index) => clients[index % 10].release(options));
      const [{ id, revision, credential }] = results;
      for (const result of results) expect(result).toMatchObject({ id, revision, credential });
      expect(results.filter(({ replayed }) => !replayed)).toHaveLength(1);
      const { decisions, requests } = await readLedger(cell);
      expect(requests.filter(({ request }) => request.resource === own('key'))).toHaveLength(1);
      for (const type of ['release.permitted', 'lease.granted']) {
        expect(decisions(type).filter(({ release }) => release === id)).toHaveLength(1);
      }
    });

    test('identical requests without a key stay distinct, and one approval frees one', async () => {
      const options = deploy('dev/web', { credential: 'demo-token' });
      const results = await times(100, () => agent.release(options));
      expect(distinct(results.map(({ id }) => id))).toBe(100);
      expect(distinct(results.map(({ credential }) => credential))).toBe(100);

      const [first, ...rest] = await times(5, () => agent.ask(deploy('prod/twins')));
      await operator.vote(await operator.show(first.id), 'approve');
      expect((await agent.wait(first.id)).outcome).toBe('permitted');
      for (const { id } of rest) expect((await agent.cancel(id)).outcome).toBe('cancelled');
    });

    test('100 concurrent redemptions give one success', async () => {
      const use = deploy('dev/web');
      const { id, permit } = await agent.release(use);
      const codes = await times(100, (index) =>
        [other, operator][index % 2].redeem(permit, use).then(
          () => 'redeemed',
          ({ code }) => code,
        ),
      );
      expect(codes.toSorted()).toEqual([...Array(99).fill('already_redeemed'), 'redeemed']);
      const winner = [other, operator][codes.indexOf('redeemed') % 2];
      expect((await agent.show(id)).redeemed.by).toBe(winner.agent);
    });

    test('the cell redeems no expired permit, whatever the clock of the resource says', async () => {
      const use = { ...deploy('fleeting/web'), nowMs: 0 };
      const { permit } = await agent.release(deploy(use.resource));
      const { expiresAtMs } = verifyPermit(permit, cell.trust, use);
      await eventually(() => expect(Date.now()).toBeGreaterThan(expiresAtMs));
      await expect(other.redeem(permit, use)).rejects.toThrow(/has expired/);
    });
  });

  describe('a budget', () => {
    const refund = (client, customer, amount, resource = 'dev/payments') =>
      client.ask({ action: 'refund', resource, params: { customer, amount } });

    test('is never overspent by 100 concurrent refunds', async () => {
      const results = await times(100, (index) => refund([agent, other][index % 2], transport, 30));
      const denied = results.filter(({ outcome }) => outcome === 'denied');
      expect(results.filter(({ outcome }) => outcome === 'permitted')).toHaveLength(16);
      expect(denied).toHaveLength(84);
      expect(denied[0].reasons.join()).toMatch(/refunds/);
      expect((await refund(agent, transport, 20)).outcome).toBe('permitted');
      expect((await refund(agent, transport, 0.01)).outcome).toBe('denied');
      expect((await refund(agent, transport, -100)).outcome).toBe('denied');
    });

    test('is reserved by a pending release, and freed when that is cancelled', async () => {
      const customer = `reserved-${transport}`;
      const { id } = await refund(agent, customer, 400, 'prod/payments');
      expect((await refund(agent, customer, 200)).outcome).toBe('denied');
      await agent.cancel(id);
      expect((await refund(agent, customer, 200)).outcome).toBe('permitted');
    });
  });

  describe('records and attachments', () => {
    const payloadsOf = async (type) =>
      (await readLedger(cell)).requests
        .filter(({ agent: name, request }) => name === agent.agent && request.type === type)
        .map(({ request }) => request.payload);

    test('5,000 records are on the ledger once each, equal ones too', async () => {
      await times(5000, (index) => agent.record('tool.called', index >> 1));
      const payloads = (await payloadsOf('tool.called')).sort((one, next) => one - next);
      expect(payloads).toEqual(Array.from({ length: 5000 }, (_, index) => index >> 1));
    });

    test('close finishes the records that nobody awaited', async () => {
      const client = await connect({ ...profile, transport });
      const sent = times(100, (index) => client.record('unawaited', index));
      await client.close();
      expect(await payloadsOf('unawaited')).toHaveLength(100);
      await sent;
      await expect(client.record('late', 1)).rejects.toThrow(/closed/);
    });

    test('a bad record fails alone', async () => {
      const results = await Promise.allSettled(['kept', ''].map((type) => agent.record(type, 1)));
      expect(results).toMatchObject([{ status: 'fulfilled' }, { reason: { code: 'malformed' } }]);
      expect(await payloadsOf('kept')).toEqual([1]);
    });

    test('attachments stay off the ledger, for their owner and operators to read', async () => {
      const attachments = { 'note.txt': randomUUID(), image: randomBytes(BOUNDS.attachmentBytes) };
      const { id } = await agent.release(deploy('dev/web', { attachments }));
      await agent.record('photographed', {}, { release: id, attachments: { empty: '' } });
      const named = (await operator.show(id)).request.attachments;
      expect(named.map(({ name }) => name)).toEqual(['note.txt', 'image']);
      for (const { name, hash } of named) {
        for (const reader of [agent, operator]) {
          expect(Buffer.from(attachments[name]).equals(await reader.attachment(hash))).toBe(true);
        }
        expect(await codeOf(other.attachment(hash))).toBe('not_found');
      }
      const { text } = await readLedger(cell);
      expect([named[0].hash, attachments['note.txt']].map((one) => text.includes(one))).toEqual([
        true,
        false,
      ]);
    });

    test('a sensitive param travels as an attachment, also on a retry', async () => {
      const params = { email: `${randomUUID()}@example.com`, order: randomUUID() };
      const options = deploy('dev/web', { params, idempotencyKey: 'sensitive' });
      const { id } = await agent.release(options);
      expect(await (await open(profile)).release(options)).toMatchObject({ id, replayed: true });
      const changed = { ...options, params: { ...params, email: 'other@example.com' } };
      expect(await codeOf(agent.ask(changed))).toBe('key_reused');

      const { request } = await operator.show(id);
      expect(request.params).toEqual({ order: params.order });
      const [{ name, hash }] = request.attachments;
      expect(name).toBe('params.email');
      expect(JSON.parse(Buffer.from(await operator.attachment(hash)))).toBe(params.email);
      const { text } = await readLedger(cell);
      expect([text.includes(params.order), text.includes(params.email)]).toEqual([true, false]);
    });
  });

  describe('configuration', () => {
    test('a new policy applies at once, and judges open releases again', async () => {
      const { id } = await agent.ask(deploy('prod/web'));
      const stale = await operator.show(id);
      const closing = '  - { name: closed, resources: prod/**, deny: production is closed }\n';
      const opening = '  - { name: staging, resources: staging/**, tier: automatic }\n';
      expect((await agent.ask(deploy('staging/web'))).outcome).toBe('denied');
      await cell.applyPolicy(POLICY.replace('rules:\n', `rules:\n${closing}${opening}`));
      try {
        expect((await agent.ask(deploy('staging/web'))).outcome).toBe('permitted');
        expect((await agent.wait(id)).reasons.join()).toMatch(/production is closed/);
        expect(await codeOf(operator.vote(stale, 'approve'))).toBe('conflict');
      } finally {
        await cell.applyPolicy(POLICY);
      }
    });

    test.each([
      [POLICY.replace('max: 500', 'mox: 500'), /line \d+: unknown key "mox"/],
      [POLICY.replace('who: admin', 'who: nobody'), /nobody could change the policy/],
    ])('a bad policy is denied, and the old one stays (%#)', async (source, reason) => {
      await expect(cell.applyPolicy(source)).rejects.toThrow(reason);
      const { resources } = await operator.state({ prefix: 'aegis/policy' });
      expect(resources['aegis/policy'].source).toBe(POLICY);
    });

    test.each(['agents', 'operators'])('one of the %s is removed at once', async (section) => {
      const name = `leaver-${transport}`;
      const leaver = await open(await cell.enrol(name, section));
      await leaver.release(deploy('dev/web'));
      await cell.configure(`aegis/${section}/${name}`);
      expect(await codeOf(leaver.ask(deploy('dev/web')))).toBe('unknown_agent');
    });

    test("an agent's key cannot be an operator's too", async () => {
      const alias = { keys: [profile.key.publicKey], groups: [] };
      await expect(cell.configure('aegis/operators/alias', alias)).rejects.toThrow(/belongs to/);
    });
  });

  describe('reading', () => {
    test("an agent sees nothing of another's releases or resources", async () => {
      const { id } = await agent.ask(deploy('prod/web'));
      const done = await agent.release(deploy('private/notes', { set: 'mine' }));
      expect((await agent.pending()).map((release) => release.id)).toEqual([id]);
      expect(await other.pending()).toEqual([]);
      for (const hidden of [id, done.id]) {
        expect(await codeOf(other.show(hidden))).toBe('not_found');
        expect(await codeOf(other.cancel(hidden))).toBe('not_found');
        expect(await codeOf(other.report(hidden, 'done'))).toBe('not_found');
      }
      const read = async (client, prefix) => (await client.state({ prefix })).resources;
      expect(await read(agent, 'private')).toEqual({ 'private/notes': 'mine' });
      expect(await read(other, 'private')).toEqual({});
      expect(await read(other, 'aegis')).toEqual({});
      await agent.cancel(id);
    });

    test('state larger than a message comes whole, at any revision, with its hash', async () => {
      const prefix = own('pages');
      const entries = Array.from({ length: 1500 }, (_, index) => [
        `${prefix}/${index}`,
        { index, filler: 'x'.repeat(1000) },
      ]);
      await times(10, (part) => {
        const share = entries.slice(part * 150, (part + 1) * 150);
        const changes = share.map(([set, document]) => ({ set, document }));
        return agent.release(deploy(prefix, { changes }));
      });
      await agent.release(deploy(`${prefix}-not-under`, { set: 1 }));
      const resources = Object.fromEntries(entries);
      const hash = createHash('sha256').update(canonicalJson(resources)).digest('hex');
      const state = await agent.state({ prefix });
      expect(state).toMatchObject({ resources, hash });

      await agent.release(deploy(prefix, { changes: [{ delete: `${prefix}/7` }] }));
      const { [`${prefix}/7`]: _deleted, ...rest } = resources;
      expect((await agent.state({ prefix })).resources).toEqual(rest);
      expect(await agent.state({ prefix, at: { revision: state.revision } })).toEqual(state);
    });
  });
});

test('an envelope of records that is sent many times records once', async () => {
  const demo = plainClientOf(cell, 'demo');
  const envelope = demo.envelope([1, 2].map((payload) => ({ kind: 'record', type: 'r', payload })));
  const replies = [...(await times(10, () => demo.submit(envelope))), await demo.submit(envelope)];
  for (const { body } of replies) expect(body.answers).toEqual(Array(2).fill({ recorded: true }));
  const { requests } = await readLedger(cell);
  expect(requests.filter(({ request }) => request.type === 'r')).toHaveLength(2);
});

test('a permit does not let its holder spend the others that its events speak for', async () => {
  const [owner, demo] = [
    await cell.connect(await cell.enrol('neighbour')),
    plainClientOf(cell, 'demo'),
  ];
  const use = deploy('dev/web');
  const [shown, ...others] = await times(20, () => owner.release(use));
  const refs = [shown.permit.cortex, shown.permit.aegis].flatMap(({ payload }) => payload.releases);
  const named = others.find(({ id }) => refs.some((ref) => ref.startsWith(id)));
  const answer = await demo.ask({
    kind: 'redeem',
    release: named.id,
    proof: named.request_hash,
    nonce: '1',
  });
  expect(answer).toMatchObject({ error: { code: 'not_found' } });
  expect((await owner.redeem(named.permit, use)).release).toBe(named.id);
});

test('the example in docs/sdk.md runs against the built package', async () => {
  expect(await runExampleOf('docs/sdk.md', cell)).toMatch(/^deploying with aegis_/);
  expect(await runExampleOf('docs/sdk.md', cell)).toBe('already done\n');
});

describe('for whoever runs the cell', () => {
  function get(service, path) {
    const settings = readFileSync(join(cell.paths.serviceDir(service), 'settings.json'), 'utf8');
    const { host, port } = JSON.parse(settings).ops;
    return fetch(`http://${host}:${port}${path}`);
  }

  // The watchdog writes only when something goes wrong, so let a tether lapse.
  beforeAll(async () => {
    const client = plainClientOf(cell, 'demo');
    const { tether } = await client.ask({ kind: 'tether', ttl_ms: 1000 });
    await eventually(async () =>
      expect((await client.ask(releaseRequest('dev/lapsed', { tether }))).reasons.join()).toMatch(
        /severed/,
      ),
    );
  });

  test.each(SERVICES)('%s serves health and metrics, and logs JSON', async (service) => {
    for (const path of ['/healthz', '/readyz']) {
      expect(await (await get(service, path)).json()).toMatchObject({ ready: true });
    }
    const metrics = await (await get(service, '/metrics')).text();
    expect(metrics).toMatch(/^aegis_ready 1$/m);
    // These two only answer questions.
    const [, written] = /^aegis_events_written_total (\d+)$/m.exec(metrics);
    expect(Number(written) > 0).toBe(!['rollback', 'history'].includes(service));
    expect(metrics).toMatch(/^aegis_skipped_total 0$/m);
    for (const line of readFileSync(cell.paths.logFile(service), 'utf8').trimEnd().split('\n')) {
      const { level, time, msg, ...rest } = JSON.parse(line);
      expect(rest).toMatchObject({ service });
      expect(`${level} ${time} ${msg}`).toMatch(/^(info|warn) \d{4}-\S+Z \w/);
    }
  });

  test('the count of permits agrees with the ledger, and agents cannot reach it', async () => {
    const permits = (await readLedger(cell)).decisions('release.permitted').length;
    const metrics = await (await get('capture', '/metrics')).text();
    expect(metrics).toContain(`aegis_releases_total{outcome="permitted"} ${permits}\n`);
    expect((await fetch(`${cell.url}/metrics`)).status).toBe(404);
  });
});

test.each(['nats', 'http'])(
  'over %s an unanswered release gives its key, and a retry under that is one release',
  async (transport) => {
    const profile = await cell.enrol(`retrier-${transport}`);
    const impatient = await cell.connect(profile, { transport, timeoutMs: 1 });
    const options = deploy(`dev/unanswered-${transport}`, { set: 1 });
    const pid = await cell.signal('capture', 'SIGSTOP');
    const error = await failureOf(impatient.ask(options)).finally(() =>
      process.kill(pid, 'SIGCONT'),
    );
    expect(error).toBeInstanceOf(UnavailableError);
    const client = await cell.connect(profile, { transport });
    await client.release({ ...options, idempotencyKey: error.idempotencyKey });
    const { requests } = await readLedger(cell);
    expect(requests.filter(({ request }) => request.resource === options.resource)).toHaveLength(1);
  },
);
