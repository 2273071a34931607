import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { createUser, encodeUser } from '@nats-io/jwt';
import { Objm } from '@nats-io/obj';
import { connect, credsAuthenticator, headers, jwtAuthenticator } from '@nats-io/transport-node';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startTestNats } from '../../testing/nats.ts';

let nats, admin, quorum, custody, capture;
const connections = [];

async function open(options) {
  const connection = await connect({ servers: nats.url, reconnect: false, ...options });
  connections.push(connection);
  return connection;
}
const openAs = async (account) =>
  open({ authenticator: credsAuthenticator(await nats.creds(account)) });

/** Connects as capture would have an agent connect. */
async function openAgent({ account = 'AGENTS', claims = {} } = {}) {
  const user = createUser();
  const jwt = await encodeUser('agent', user, nats.seeds.accounts[account].publicKey, claims, {
    signer: nats.seeds.agentIssuer.seed,
    scopedUser: true,
  });
  const inboxPrefix = `_INBOX.${user.getPublicKey()}`;
  const authenticator = jwtAuthenticator(jwt, user.getSeed());
  return Object.assign(await open({ authenticator, inboxPrefix }), { inboxPrefix });
}

const api = async (connection, call, body?) =>
  (await connection.request(`ledger.api.${call}`, body && JSON.stringify(body))).json();
const createConsumer = (connection, name, config = {}) =>
  api(connection, `CONSUMER.CREATE.LEDGER.${name}`, {
    stream_name: 'LEDGER',
    config: { name, ack_policy: 'none', ...config },
  });
const ledgerState = async () =>
  (await admin.streams.info('LEDGER', { subjects_filter: '>' })).state;

async function pull(connection, consumer, request) {
  const inbox = connection.subscribe(`_INBOX.${crypto.randomUUID()}`);
  connection.publish(`ledger.api.CONSUMER.MSG.NEXT.LEDGER.${consumer}`, JSON.stringify(request), {
    reply: inbox.getSubject(),
  });
  const messages = [];
  for await (const message of inbox) {
    messages.push(message);
    if (message.headers?.code || messages.length === request.batch) break;
  }
  return messages;
}

beforeAll(async () => {
  nats = await startTestNats(
    ['capture', 'custody', 'quorum', 'signer-aegis'],
    Buffer.from('genesis'),
  );
  admin = await jetstreamManager(await openAs('LEDGER'));
  [quorum, custody, capture] = await Promise.all(['quorum', 'custody', 'capture'].map(openAs));
  capture.subscribe('aegis.v1.submit', {
    callback: (_, message) => message.respond(`answer to ${message.string()}`),
  });
  await capture.flush();
}, 30_000);

afterAll(async () => {
  await Promise.all(connections.map((connection) => connection.close()));
  await nats.stop();
});

describe('the server', () => {
  test('syncs every write', async () => {
    const { config } = await (await fetch(`${nats.monitorUrl}/jsz`)).json();
    expect(config.sync_always).toBe(true);
  });

  test('refuses a client without credentials', async () => {
    await expect(open({})).rejects.toThrow(/Authorization/);
  });

  test('keeps the ledger on disk, without limits', async () => {
    expect((await api(quorum, 'STREAM.INFO.LEDGER')).config).toMatchObject({
      storage: 'file',
      max_msgs: -1,
      max_bytes: -1,
      max_age: 0,
      deny_delete: true,
      deny_purge: true,
      allow_direct: false,
    });
  });
});

describe('a service', () => {
  test('appends to its own subject, conditionally, and hears the outcome', async () => {
    const condition = headers();
    condition.set('Nats-Expected-Last-Subject-Sequence', '0');
    const append = async () =>
      (await quorum.request('aegis.ledger.quorum', 'tally', { headers: condition })).json();
    expect(await append()).toEqual({ stream: 'LEDGER', seq: 2 });
    expect((await append()).error.err_code).toBe(10071);
    const { message } = await api(custody, 'STREAM.MSG.GET.LEDGER', { seq: 2 });
    expect([message.subject, atob(message.data)]).toEqual(['aegis.ledger.quorum', 'tally']);
  });

  test('reads with original subjects, sequences and pending counts', async () => {
    await custody.request('aegis.ledger.custody', 'filtered out');
    await capture.request('aegis.ledger.capture', 'request');
    await createConsumer(quorum, 'quorum-a', {
      filter_subjects: ['aegis.ledger.signer-aegis', 'aegis.ledger.capture'],
    });
    const [first, second, end] = await pull(quorum, 'quorum-a', { batch: 10, expires: 1e8 });
    expect([first.subject, first.string()]).toEqual(['aegis.ledger.signer-aegis', 'genesis']);
    expect(first.reply).toMatch(/^\$JS\.ACK\.LEDGER\.quorum-a-\w+\.1\.1\.1\.\d+\.1$/);
    expect([second.subject, second.string()]).toEqual(['aegis.ledger.capture', 'request']);
    expect(second.reply).toMatch(/^\$JS\.ACK\.LEDGER\.quorum-a-\w+\.1\.4\.2\.\d+\.0$/);
    expect(end.headers.code).toBe(408);
    expect(await api(quorum, 'CONSUMER.DELETE.LEDGER.quorum-a')).toMatchObject({ success: true });
  });

  test('hears heartbeats in a long pull, and messages after them', async () => {
    await createConsumer(quorum, 'quorum-b', { deliver_policy: 'new' });
    const seen = [];
    const inbox = quorum.subscribe('_INBOX.long', {
      callback: (_, message) => seen.push(message.headers?.code || message.string()),
    });
    const request = JSON.stringify({ batch: 10, expires: 5e9, idle_heartbeat: 1e8 });
    quorum.publish('ledger.api.CONSUMER.MSG.NEXT.LEDGER.quorum-b', request, {
      reply: inbox.getSubject(),
    });
    await expect.poll(() => seen.slice(0, 2)).toEqual([100, 100]);
    await custody.request('aegis.ledger.custody', 'late');
    await expect.poll(() => seen).toContain('late');
    await api(quorum, 'CONSUMER.DELETE.LEDGER.quorum-b');
  });

  test("cannot write on another's subject, directly or through a reply", async () => {
    const victim = 'aegis.ledger.signer-aegis';
    const before = await ledgerState();
    await expect(quorum.request(victim, 'forged')).rejects.toThrow(/no responders/);
    quorum.publish('ledger.api.STREAM.INFO.LEDGER', '', { reply: victim });
    await createConsumer(quorum, 'quorum-a', { filter_subjects: [victim] });
    for (const reply of [victim, 'aegis.ledger.quorum']) {
      quorum.publish('ledger.api.CONSUMER.MSG.NEXT.LEDGER.quorum-a', '1', { reply });
    }
    const pushed = await createConsumer(quorum, 'quorum-b', { deliver_subject: victim });
    expect(pushed.error.description).toMatch(/cycle/);
    await sleep(200);
    expect((await ledgerState()).subjects[victim]).toBe(before.subjects[victim]);
    await api(quorum, 'CONSUMER.DELETE.LEDGER.quorum-a');
  });

  test.each(['DELETE', 'PURGE', 'UPDATE', 'MSG.DELETE'])('has no STREAM.%s', async (verb) => {
    const before = await ledgerState();
    const call = `STREAM.${verb}.LEDGER`;
    await expect(api(quorum, call)).rejects.toThrow(/no responders/);
    // Capture's own JetStream answers here, and knows no such stream.
    const body = { UPDATE: '{"name":"LEDGER"}', 'MSG.DELETE': '{"seq":1}' }[verb];
    const own = await capture.request(`$JS.API.${call}`, body);
    expect(own.json().error.description).toBe('stream not found');
    await createConsumer(quorum, 'quorum-a', {
      deliver_subject: `$JS.API.${call}`,
      headers_only: true,
    });
    await sleep(100);
    await api(quorum, 'CONSUMER.DELETE.LEDGER.quorum-a');
    expect(await ledgerState()).toEqual(before);
  });

  test("cannot create, change, delete or pull from another's consumer", async () => {
    const { name } = await createConsumer(custody, 'custody-a');
    for (const verb of ['CREATE', 'DELETE', 'MSG.NEXT']) {
      for (const consumer of ['custody-a', name]) {
        await expect(api(quorum, `CONSUMER.${verb}.LEDGER.${consumer}`)).rejects.toThrow(
          /no responders/,
        );
      }
    }
    for (const field of ['name', 'durable_name']) {
      const config = { [field]: name, filter_subjects: ['aegis.ledger.quorum'] };
      const { error } = await createConsumer(quorum, 'quorum-a', config);
      if (!error) await api(quorum, 'CONSUMER.DELETE.LEDGER.quorum-a');
    }
    const [first] = await pull(custody, 'custody-a', { batch: 100, expires: 1e8 });
    expect(first.string()).toBe('genesis');
  });

  test.each(['MSG.NEXT', 'RESET', 'DELETE'])(
    "cannot push at %s of another's consumer",
    async (verb) => {
      await api(custody, 'CONSUMER.DELETE.LEDGER.custody-b');
      const { name } = await createConsumer(custody, 'custody-b');
      await pull(custody, 'custody-b', { batch: 1, expires: 1e8 });
      const before = (await admin.consumers.info('LEDGER', name)).delivered;
      await createConsumer(quorum, 'quorum-a', {
        deliver_subject: `$JS.API.CONSUMER.${verb}.LEDGER.custody-b`,
        headers_only: true,
      });
      await sleep(200);
      await api(quorum, 'CONSUMER.DELETE.LEDGER.quorum-a');
      expect((await admin.consumers.info('LEDGER', name)).delivered).toEqual(before);
    },
  );

  test('reaches custody only if it is capture', async () => {
    custody.subscribe('aegis.custody.*', { callback: (_, m) => m.respond(m.subject) });
    await custody.flush();
    expect((await capture.request('aegis.custody.fetch')).string()).toBe('aegis.custody.fetch');
    await expect(quorum.request('aegis.custody.fetch')).rejects.toThrow(/no responders/);
  });

  test('keeps attachments only if it is capture', async () => {
    const bucket = await new Objm(capture).open('attachments');
    await bucket.putBlob({ name: 'photo' }, Buffer.from('pixels'));
    expect(Buffer.from(await bucket.getBlob('photo')).toString()).toBe('pixels');
    await expect(new Objm(quorum).open('attachments')).rejects.toThrow();
  });
});

describe('an agent', () => {
  test("hears its own replies, and cannot listen for another's", async () => {
    const [agent, other] = [await openAgent(), await openAgent()];
    for (const subject of [`${agent.inboxPrefix}.>`, '_INBOX.>', '>', 'aegis.v1.submit']) {
      expect((await other.subscribe(subject).closed).message).toMatch(/Permissions Violation/);
    }
    expect((await agent.request('aegis.v1.submit', 'mine')).string()).toBe('answer to mine');
  });

  test.each([
    'aegis.ledger.capture',
    'ledger.api.STREAM.MSG.GET.LEDGER',
    '$JS.API.STREAM.MSG.GET.LEDGER',
    'aegis.custody.fetch',
  ])('cannot publish to %s', async (subject) => {
    await expect((await openAgent()).request(subject)).rejects.toThrow(/Permissions Violation/);
  });

  test('cannot be given wider rights, or another account, by the issuing key', async () => {
    const claims = { sub: { allow: ['>'] } };
    await expect(openAgent({ claims })).rejects.toThrow(/Authorization/);
    await expect(openAgent({ account: 'LEDGER' })).rejects.toThrow(/Authorization/);
  });
});
