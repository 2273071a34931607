import { checkPermit, randomHex, seal, sharedSecret, unseal, type Envelope } from '@aegis/evidence';
import { BOUNDS, secretVersion, type Request, type ServiceName } from '@aegis/protocol';
import { releaseRequest, type CellSetup } from '@aegis/protocol/testing';
import { describe, expect, test } from 'vitest';
import { Door } from '../../services/capture/src/door.ts';
import { Counter } from '../../services/custody/src/counter.ts';
import { Gate } from './testing/gate.ts';

function openDoor(setup?: CellSetup) {
  const gate = new Gate(setup);
  gate.run();
  const door = gate.service('capture').get(Door);
  const counter = gate.service('custody').get(Counter);
  const submit = async (envelope: Envelope) =>
    JSON.parse(await door.submit(Buffer.from(JSON.stringify(envelope)))).answers;
  const call = async (as: string, request: Request, ...absent: ServiceName[]) =>
    (await gate.until(submit(gate.envelope(as, [request])), ...absent))[0];
  const channel = (name: string) =>
    sharedSecret(gate.sealingKey(name), gate.trust.custody_sealing_key);
  const forCredential = (credential = 'demo-token') =>
    releaseRequest({ credential, sealing_key: gate.sealingKey('demo').publicKey });
  const ledgerText = () => Buffer.concat(gate.messages.map(({ bytes }) => bytes)).toString();
  return { gate, door, counter, submit, call, channel, forCredential, ledgerText };
}

const refused = (code: string, message = '') => ({
  error: expect.objectContaining({ code, message: expect.stringContaining(message) }),
});
const askedIn = ({ id, request_hash }) => ({ release: id, request: request_hash });
const hundred = <Item>(make: (index: number) => Item) =>
  Array.from({ length: 100 }, (_, index) => make(index));

describe('a release', () => {
  test('is answered with a permit that verifies offline, and a token that is not on the ledger', async () => {
    const { gate, counter, call, channel, forCredential, ledgerText } = openDoor();
    const { id, permit, lease } = await call('demo', forCredential());
    const token = unseal(channel('demo'), lease.sealed, lease.id);
    expect(checkPermit(permit, gate.trust)).toMatchObject({ release: id, agent: 'demo' });
    expect(counter.check(token)).toMatchObject({ active: true, release: id });
    expect(ledgerText()).not.toContain(token);
    expect(ledgerText()).not.toContain(lease.sealed);
  });

  test('in a flood waits its turn, so that no block is large', async () => {
    const { gate, submit } = openDoor();
    const flood = hundred(() =>
      gate.envelope(
        'demo',
        Array.from({ length: 10 }, () => releaseRequest()),
      ),
    );
    const answers = (await gate.until(Promise.all(flood.map(submit)))).flat();
    expect(answers.filter(({ outcome }) => outcome === 'permitted')).toHaveLength(1000);
    const envelopes = gate.messages
      .filter(({ writer }) => writer === 'capture')
      .map(({ bytes }) => Buffer.from(bytes).toString().split('\n').length - 2);
    expect(envelopes).toEqual([38, 38, 24]);
  });

  test('sent 100 times at once is recorded once, and has one lease', async () => {
    const { gate, submit, forCredential } = openDoor();
    const request = forCredential();
    const replies = await gate.until(
      Promise.all(
        hundred((index) => submit(gate.envelope('demo', [{ ...request, nonce: String(index) }]))),
      ),
    );
    expect(new Set(replies.map(([{ outcome, lease }]) => `${outcome} ${lease.id}`)).size).toBe(1);
    expect(replies.filter(([{ replayed }]) => !replayed)).toHaveLength(1);
    expect(gate.events('requests.received')).toHaveLength(1);
    expect(gate.events('lease.granted')).toHaveLength(1);
  });

  test('repeated from a new process gets the same credential under its new key; other content is refused', async () => {
    const { gate, call, channel, forCredential } = openDoor();
    const request = forCredential();
    const first = await call('demo', request);
    const again = await call('demo', {
      ...request,
      sealing_key: gate.sealingKey('restarted').publicKey,
    });
    expect(again).toMatchObject({ id: first.id, replayed: true });
    expect(unseal(channel('restarted'), again.lease.sealed, again.lease.id)).toBe(
      unseal(channel('demo'), first.lease.sealed, first.lease.id),
    );
    expect(await call('demo', { ...request, action: 'destroy' })).toEqual(
      refused('key_reused', 'action differs'),
    );
  });

  test('is not answered while the ledger takes nothing', async () => {
    const gate = new Gate();
    const { ledger } = gate.service('capture').runtime.parts;
    ledger.append = () => Promise.reject(new Error('the disk is full'));
    ledger.offer = () => undefined;
    gate.run();
    const reply = gate
      .service('capture')
      .get(Door)
      .submit(Buffer.from(JSON.stringify(gate.envelope('demo', [releaseRequest()]))));
    await expect(gate.until(reply)).rejects.toMatchObject({ body: { code: 'unavailable' } });
  });

  test('that is pending says what is missing and who can supply it', async () => {
    const { call } = openDoor();
    expect(await call('admin', releaseRequest({ resource: 'prod/web' }))).toMatchObject({
      outcome: 'pending',
      waiting_for: 'people',
      reasons: [
        'tier prod needs the approval of 1 operator other than admin; it can come from second-operator, sre',
      ],
    });
    expect(await call('demo', releaseRequest(), 'lens-risk')).toMatchObject({
      outcome: 'pending',
      waiting_for: 'services',
      reasons: ['waiting for the risk lens to vote'],
    });
  });

  test('is hidden from other agents, and its credential from operators', async () => {
    const { gate, call, forCredential } = openDoor();
    const { id } = await call('demo', forCredential());
    const show = (as: string) =>
      call(as, { kind: 'show', release: id, sealing_key: gate.sealingKey(as).publicKey });
    expect(await show('other')).toEqual(refused('not_found'));
    const { verdicts, lease } = await show('admin');
    expect(verdicts.map(({ lens }) => lens)).toEqual(['policy', 'limits', 'risk']);
    expect(lease).toEqual({
      id: `lease-${id}`,
      status: 'active',
      expires_at: expect.any(String),
      expires_in_ms: expect.any(Number),
      recallable: true,
    });
  });

  test('reported done stays done', async () => {
    const { call } = openDoor();
    const request = releaseRequest();
    const { id: release } = await call('demo', request);
    expect(await call('admin', { kind: 'report', release, status: 'done' })).toEqual(
      refused('forbidden'),
    );
    await call('demo', { kind: 'report', release, status: 'done' });
    expect(await call('demo', { kind: 'report', release, status: 'failed' })).toEqual(
      refused('conflict'),
    );
    expect(await call('demo', request)).toMatchObject({
      replayed: true,
      report: { status: 'done' },
    });
  });
});

test('a vote that would not count is refused with the reason', async () => {
  const { gate, call } = openDoor({ tiers: { prod: { people: 1, approvers: ['admin', 'sre'] } } });
  const ballot = gate.ballot(
    askedIn(await call('admin', releaseRequest({ resource: 'prod/web' }))),
  );
  expect(await call('admin', ballot)).toEqual(refused('forbidden', 'nobody votes on their own'));
  expect(await call('second-operator', ballot)).toEqual(refused('forbidden', 'not an approver'));
  expect(await call('sre', { ...ballot, request: randomHex(32) })).toEqual(
    refused('conflict', 'another request'),
  );
  expect(await call('sre', { ...ballot, policy: 1 })).toEqual(
    refused('conflict', 'policy has changed'),
  );
  expect(await call('sre', ballot)).toMatchObject({ outcome: 'permitted' });
  expect(await call('sre', { ...ballot, vote: 'deny' })).toEqual(
    refused('conflict', 'already permitted'),
  );
});

describe('a permit', () => {
  test('is spent by one of 100 concurrent redemptions, which may be sent again', async () => {
    const { gate, call, submit } = openDoor();
    const asked = askedIn(await call('demo', releaseRequest()));
    const envelopes = hundred(() => gate.envelope('other', [gate.redemption(asked)]));
    const [winner, ...losers] = (await gate.until(Promise.all(envelopes.map(submit)))).flat();
    expect(winner).toMatchObject({ redeemed: true });
    expect(losers).toEqual(Array(99).fill(refused('already_redeemed')));
    expect(await gate.until(submit(envelopes[0]))).toEqual([winner]);
    expect(gate.events('permit.redeemed')).toHaveLength(1);
  });

  test('that was refused as expired is not revived by a clock set back', async () => {
    const { gate, call, submit } = openDoor();
    const asked = askedIn(await call('demo', releaseRequest()));
    gate.wait(2000);
    gate.wait(300_000);
    expect(await call('other', gate.redemption(asked))).toEqual(refused('conflict', 'expired'));
    gate.clock.setBack(10_000);
    const reply = submit(gate.envelope('other', [gate.redemption(asked)]));
    expect(await gate.until(reply)).toEqual([refused('conflict', 'expired')]);
  });
});

describe('the permanent ledger', () => {
  test('gets only the hash of a refused request, and the rest of its envelope', async () => {
    const rules = [{ name: 'mail', resources: 'mail/**', sensitive: 'email', tier: 'dev' }];
    const { gate, submit, ledgerText } = openDoor({ rules });
    const secret = randomHex(8);
    const requests = [
      releaseRequest({ params: { password: secret } }),
      releaseRequest({ resource: 'mail/out', params: { email: secret } }),
      { ...releaseRequest(), surprise: secret },
      releaseRequest(),
    ];
    expect(await gate.until(submit(gate.envelope('demo', requests)))).toMatchObject([
      refused('secret_in_request'),
      refused('sensitive_params'),
      refused('malformed', 'surprise'),
      { outcome: 'permitted' },
    ]);
    expect(
      await gate.until(
        submit(
          gate.envelope('demo', [{ kind: 'record', type: 'log', payload: { password: secret } }]),
        ),
      ),
    ).toEqual([refused('secret_in_request')]);
    expect(ledgerText()).not.toContain(secret);
  });

  test('gets a resent envelope of records once', async () => {
    const { gate, submit } = openDoor();
    const envelope = gate.envelope('demo', [{ kind: 'record', type: 'log', payload: 1 }]);
    const replies = await gate.until(Promise.all([submit(envelope), submit(envelope)]));
    replies.push(await gate.until(submit(envelope)));
    expect(replies.flat()).toEqual(Array(3).fill({ recorded: true }));
    expect(gate.events('records.received')).toHaveLength(1);
  });

  test('never holds a stored secret, which still reaches its holder', async () => {
    const { gate, call, channel, forCredential, ledgerText } = openDoor();
    const [salt, value] = [randomHex(32), randomHex(16)];
    const sealed = seal(channel('admin'), salt + value, 'stored');
    await call('admin', {
      kind: 'stage_secret',
      credential: 'stored',
      sealing_key: gate.sealingKey('admin').publicKey,
      sealed,
    });
    const version = secretVersion('stored', salt + value);
    gate.askToChange({
      set: 'aegis/credentials/stored',
      document: { backend: 'secret', version, ttl_ms: 1000 },
    });
    gate.run();
    const { lease } = await call('demo', forCredential('stored'));
    expect(unseal(channel('demo'), lease.sealed, lease.id)).toBe(value);
    for (const text of [value, salt, sealed]) expect(ledgerText()).not.toContain(text);
  });
});

test('a bad envelope is refused whole, and nothing is written', async () => {
  const { gate, door, submit } = openDoor();
  const tooMany = Array.from({ length: BOUNDS.requestsPerEnvelope + 1 }, () => releaseRequest());
  const cases = [
    ['unknown_agent', submit(gate.envelope('stranger', [releaseRequest()]))],
    ['too_large', submit(gate.envelope('demo', tooMany))],
    [
      'malformed',
      submit(
        gate.envelope('demo', [releaseRequest(), { kind: 'record', type: 'log', payload: 1 }]),
      ),
    ],
    ['malformed', door.submit(Buffer.from([0xff]))],
  ] as const;
  await Promise.all(
    cases.map(([code, reply]) => expect(reply).rejects.toMatchObject({ body: { code } })),
  );
  gate.run();
  expect(gate.messages.filter(({ writer }) => writer === 'capture')).toEqual([]);
});

test('state is read at any revision, and only where the policy lets the reader act', async () => {
  const { gate, call } = openDoor();
  gate.change({ set: 'dev/web', document: 1 });
  gate.change({ set: 'dev/web', document: 2 });
  gate.run();
  expect(await call('demo', { kind: 'state' })).toEqual({
    revision: 2,
    resources: [['dev/web', 2]],
  });
  expect(await call('demo', { kind: 'state', at: { revision: 1 } })).toEqual({
    revision: 1,
    resources: [['dev/web', 1]],
  });
  expect(await call('demo', { kind: 'state', at: { revision: 3 } })).toEqual(refused('not_found'));
  expect((await call('demo', { kind: 'state', prefix: 'aegis' })).resources).toEqual([]);
  expect((await call('admin', { kind: 'state', prefix: 'aegis/agents' })).resources).toHaveLength(
    2,
  );
});

test('draining answers the callers inside and turns new ones away', async () => {
  const { gate, door, submit } = openDoor();
  const inside = submit(gate.envelope('demo', [releaseRequest()]));
  const drained = door.drain();
  await expect(submit(gate.envelope('demo', [releaseRequest()]))).rejects.toMatchObject({
    body: { code: 'unavailable' },
  });
  await gate.until(drained);
  expect(await inside).toMatchObject([{ outcome: 'permitted' }]);
});

test('a release asked in a freeze waits for nobody, and one from before it waits for people', async () => {
  const { gate, call } = openDoor();
  const waitingFor = async (release: string) =>
    (await call('demo', { kind: 'show', release }, 'signer-aegis')).waiting_for;
  const early = await call('demo', releaseRequest({ resource: 'prod/web' }));
  const { id } = await gate.stop({ kind: 'freeze', scope: {}, nonce: '1' });
  const late = await call('demo', releaseRequest({ resource: 'prod/db' }), 'signer-aegis');
  expect([await waitingFor(early.id), late.waiting_for]).toEqual(['people', 'services']);

  const operation = { type: 'unfreeze' as const, ids: [id] };
  gate.grant(gate.ask({ as: 'admin', action: 'unfreeze', resource: 'aegis/freezes', operation }));
  expect(await waitingFor(late.id)).toBe('people');
});
