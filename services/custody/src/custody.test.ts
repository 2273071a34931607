import { randomHex, requestHash, seal, sharedSecret, unseal } from '@aegis/evidence';
import { SECRET_SALT_LENGTH, secretVersion, type Request } from '@aegis/protocol';
import { about, TestCell, type Asked } from '@aegis/protocol/testing';
import { describe, expect, test } from 'vitest';
import { tempDir, TestService } from '../../../libs/ledger/testing/index.ts';
import { Counter } from './counter.ts';
import { Custody } from './custody.ts';
import { SecretStore } from './secret-store.ts';
import { mintToken } from './tokens.ts';

function startCustody(cell = new TestCell(), dir = tempDir()) {
  let secrets!: SecretStore;
  const service = new TestService(
    cell,
    { name: 'custody' },
    (runtime) => new Custody(runtime, (secrets = new SecretStore(dir, runtime.keys))),
  );
  const counter = new Counter(service.runtime, service.decider, secrets);
  const channel = (name: string) =>
    sharedSecret(cell.sealingKey(name), cell.trust.custody_sealing_key);
  const signed = (as: string, request: Request) => {
    const { requests, ...statement } = cell.envelope(as, [request]);
    return { ...statement, text: requests[0], hashes: requests.map(requestHash) };
  };
  const collect = async ({ release }: Asked, sealTo: unknown = 'requester', opener = 'demo') => {
    service.run();
    const [lease] = await counter.collect({ sequence: 0, wanted: [{ release, sealTo }] });
    return { ...lease, value: lease.sealed && unseal(channel(opener), lease.sealed, lease.id) };
  };
  const stage = (value: string, as = 'admin', context = 'stored') => {
    service.run();
    const salted = randomHex(SECRET_SALT_LENGTH / 2) + value;
    const sealed = seal(channel(as), salted, context);
    counter.stage(
      signed(as, {
        kind: 'stage_secret',
        credential: 'stored',
        sealing_key: cell.sealingKey(as).publicKey,
        sealed,
      }),
    );
    return secretVersion('stored', salted);
  };
  const define = (version: string, name = 'stored') =>
    cell.change({
      set: `aegis/credentials/${name}`,
      document: { backend: 'secret', version, ttl_ms: 60_000 },
    });
  const permitted = (credential = 'demo-token') => cell.grant(cell.ask({ credential }));
  return { cell, dir, secrets, service, counter, signed, collect, stage, define, permitted };
}

describe('a lease', () => {
  test.each([
    ['no permit', () => undefined],
    ['the Cortex signature alone', (cell, asked) => cell.attest(asked)],
    ['the AEGIS signature alone', (cell, asked) => cell.permit(asked)],
    [
      'one key in both slots',
      (cell, asked) => {
        const payload = { ...about(asked), config: 0, expires_ms: cell.clock.nowMs() + 1000 };
        cell.publish(
          'signer-cortex',
          cell.seal('signer-cortex', [{ type: 'release.attested', payload }], {
            key: cell.key('signer-aegis'),
          }),
        );
        cell.permit(asked);
      },
    ],
  ])('is not given for %s', async (_, sign) => {
    const { cell, counter, collect } = startCustody();
    const asked = cell.ask({ credential: 'demo-token' });
    sign(cell, asked);
    expect(await collect(asked)).toMatchObject({ status: 'ended', value: undefined });
    expect(cell.events('lease.granted')).toEqual([]);
    expect(
      counter.check(mintToken(cell.key('custody'), asked.release, cell.clock.nowMs())),
    ).toEqual({
      active: false,
    });
  });

  test('is not handed out before it is on the ledger', async () => {
    const { cell, service, counter, permitted } = startCustody();
    const { release } = permitted();
    service.read();
    service.runtime.parts.ledger.offer = () => undefined;
    const answers = counter.collect({ sequence: 0, wanted: [{ release, sealTo: 'requester' }] });
    cell.clock.advance(1000);
    service.run();
    expect(await answers).toEqual([{ id: `lease-${release}`, status: 'pending' }]);
  });

  test('is recorded once, and has the same token after a rebuild', async () => {
    const { cell, collect, permitted } = startCustody();
    const asked = permitted();
    const { value } = await collect(asked);
    expect((await startCustody(cell).collect(asked)).value).toBe(value);
    expect(cell.events('lease.granted')).toHaveLength(1);
    expect((await collect(permitted())).value).not.toBe(value);
  });

  test('is refused when the permit has expired first', async () => {
    const { cell, collect, permitted } = startCustody();
    const asked = permitted();
    cell.clock.advance(300_000);
    expect(await collect(asked)).toMatchObject({
      status: 'refused',
      reason: expect.stringContaining('expired'),
      value: undefined,
    });
  });

  test("is sealed to a new key only under its holder's signature", async () => {
    const { cell, signed, collect, permitted } = startCustody();
    const asked = permitted();
    const show = {
      kind: 'show',
      release: asked.release,
      sealing_key: cell.sealingKey('new').publicKey,
    } as const;
    const { value } = await collect(asked);
    expect((await collect(asked, signed('demo', show), 'new')).value).toBe(value);

    const genuine = signed('demo', { kind: 'pending' });
    const { text, hashes } = signed('demo', show);
    for (const sealTo of [
      signed('other', show),
      signed('admin', show),
      { ...genuine, text },
      { ...genuine, text, hashes },
    ]) {
      expect(await collect(asked, sealTo, 'new')).toMatchObject({
        status: 'active',
        value: undefined,
      });
    }
  });

  test('is not sealed to a key that would hide nothing', async () => {
    const { cell, collect } = startCustody();
    const asked = cell.grant(cell.ask({ credential: 'demo-token', sealing_key: '0'.repeat(64) }));
    expect(await collect(asked)).toMatchObject({
      value: undefined,
      reason: expect.stringContaining('no usable sealing key'),
    });
  });
});

describe('a token', () => {
  test('is active only as minted', async () => {
    const { cell, counter, collect, permitted } = startCustody();
    const [asked, other] = [permitted(), permitted()];
    const { value } = await collect(asked);
    expect(value).toBe(mintToken(cell.key('custody'), asked.release, cell.clock.nowMs()));
    expect(counter.check(value)).toMatchObject({
      active: true,
      agent: 'demo',
      resource: 'dev/web',
    });
    for (const token of [
      '',
      `${value}\n`,
      value.replace(asked.release, other.release),
      mintToken(new TestCell().key('custody'), asked.release, cell.clock.nowMs()),
      mintToken(cell.key('custody'), asked.release, cell.clock.nowMs() - 1),
    ]) {
      expect(counter.check(token)).toEqual({ active: false });
    }
  });

  test('ends on time, and a clock set back does not revive it, before or after that is recorded', async () => {
    const { cell, service, counter, collect, permitted } = startCustody();
    cell.clock.advance(1);
    const asked = permitted();
    const { value } = await collect(asked);
    const activeAfter = (ms: number) => {
      cell.clock.advance(ms);
      service.run();
      return counter.check(value).active;
    };
    expect([activeAfter(59_999), activeAfter(1)]).toEqual([true, false]);
    cell.clock.setBack(30_000);
    expect([activeAfter(0), activeAfter(40_000)]).toEqual([false, false]);

    cell.clock.setBack(30_000);
    const rebuilt = startCustody(cell);
    expect(await rebuilt.collect(asked)).toMatchObject({ status: 'ended', value: undefined });
    expect(rebuilt.service.decider.leases.live.size).toBe(0);
  });
});

describe('a stored secret', () => {
  test('is staged only by an operator, sealed for that credential, and not empty', () => {
    const { stage } = startCustody();
    expect(() => stage('value', 'demo')).toThrow('only an operator');
    expect(() => stage('value', 'admin', 'another')).toThrow('not sealed to');
    expect(() => stage('')).toThrow('a secret is 1 to');
  });

  test('is handed out under a permit, and erased when it is replaced', async () => {
    const { cell, dir, counter, secrets, collect, stage, define, permitted } = startCustody();
    const first = stage('first');
    define(first);
    const early = permitted('stored');
    expect((await collect(early)).value).toBe('first');
    expect(
      counter.check(mintToken(cell.key('custody'), early.release, cell.clock.nowMs())),
    ).toEqual({
      active: false,
    });

    define(stage('second'));
    expect(await collect(early)).toMatchObject({
      value: undefined,
      reason: expect.stringContaining('replaced'),
    });
    expect(secrets.has('stored', first)).toBe(false);
    expect((await startCustody(cell, dir).collect(permitted('stored'))).value).toBe('second');
  });

  test('cannot be had by pointing another credential at its version', async () => {
    const { collect, stage, define, permitted } = startCustody();
    define(stage('value'), 'decoy');
    expect(await collect(permitted('decoy'))).toMatchObject({
      status: 'refused',
      reason: expect.stringContaining('does not hold'),
    });
  });
});
