import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkBundle, openCheckpoint, sha256, trustFingerprint } from '@aegis/evidence';
import { STARTER_POLICY } from '@aegis/policy';
import { AgentChain } from '@aegis/protocol';
import { readProfile } from '@aegis/sdk';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, TestCell, times } from './support/cell.ts';
import { cliJson, runCli } from './support/cli.ts';
import { readLedger } from './support/ledger.ts';

const cell = new TestCell();
const aegis = (code, ...args) => cliJson(cell, code, ...args);
const inCell = (name) => join(cell.paths.dir, name);
const as = async (name) => cell.connect(await readProfile(cell.paths.dir, name));
const deploy = (client, more = {}) =>
  client.release({ action: 'deploy', resource: 'dev/web', ...more });
const refusal = (code, message = '') => ({ code, message: expect.stringContaining(message) });
const textOf = (messages) => Buffer.concat(messages.map(({ bytes }) => bytes)).toString();
async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

let demo, auditor, second;

beforeAll(async () => {
  await cell.up();
  await aegis(0, 'auditor', 'add', 'auditor');
  await aegis(0, 'operator', 'add', 'second-operator');
  [demo, auditor, second] = await Promise.all(['demo', 'auditor', 'second-operator'].map(as));
});

afterAll(() => cell.remove());

describe('the raw ledger', () => {
  test('comes whole and exact, and ends at a checkpoint of all that was there', async () => {
    await times(6, (index) => demo.record('large', `${index}é`.repeat(80_000)));
    const { id } = await deploy(demo);
    const messages = await all(auditor.evidence.ledger());
    expect(messages.map(({ sequence }) => sequence)).toEqual(messages.map((_, at) => at + 1));
    expect((await readLedger(cell)).text.startsWith(textOf(messages))).toBe(true);

    const { note } = JSON.parse(/^checkpoint\.sealed (.*)$/m.exec(textOf(messages.slice(-1)))[1]);
    const key = { name: `aegis/${cell.trust.cell}`, publicKey: cell.trust.keys.aegis };
    const permitted = messages.findLast((message) => textOf([message]).includes(id));
    expect(openCheckpoint(note, key).size).toBeGreaterThanOrEqual(permitted.sequence);
    expect(await all(auditor.evidence.ledger({ after: 3 }))).toEqual(
      expect.arrayContaining([messages[3]]),
    );
    await eventually(async () => {
      const after = (await all(cell.admin.evidence.ledger())).length;
      expect(await all(auditor.evidence.ledger({ after }))).toEqual([]);
    });
  });

  test('is refused to an agent, and says when it is shorter than the reader thinks', async () => {
    await expect(all(demo.evidence.ledger())).rejects.toMatchObject(refusal('forbidden'));
    await expect(all(auditor.evidence.ledger({ after: 1e6, follow: true }))).rejects.toMatchObject(
      refusal('ledger_shorter', 'before message 1000000'),
    );
  });

  test('frees the stream of a reader that leaves', async () => {
    for (let round = 0; round < 20; round++) {
      for await (const { sequence } of auditor.evidence.ledger({ follow: true })) {
        expect(sequence).toBe(1);
        break;
      }
    }
  });

  test('is followed through the death of capture, with no gap or repeat', async () => {
    const stop = new AbortController();
    const seen = [];
    const interruptions = [];
    const options = {
      follow: true,
      signal: stop.signal,
      onInterrupted: (error) => interruptions.push(error),
    };
    const following = (async () => {
      for await (const message of auditor.evidence.ledger(options)) seen.push(message);
    })();
    await eventually(() => expect(seen.length).toBeGreaterThan(0));
    await cell.untilReady(await cell.signal('capture', 'SIGKILL'));
    const { id } = await deploy(demo);
    await eventually(() => expect(textOf(seen)).toContain(id));
    stop.abort();
    await following;
    expect(interruptions).not.toEqual([]);
    expect(seen.map(({ sequence }) => sequence)).toEqual(seen.map((_, at) => at + 1));
  });
});

describe('an auditor', () => {
  test('reads everything, and gets no credential by it', async () => {
    const more = { set: { v: 1 }, credential: 'demo-token', attachments: { plan: 'the plan' } };
    const { id, revision } = await deploy(demo, more);
    const shown = await auditor.show(id);
    expect(shown).toMatchObject({ outcome: 'permitted', lease: { status: 'active' } });
    expect(shown.credential).toBeUndefined();
    const content = await auditor.attachment(shown.request.attachments[0].hash);
    expect(Buffer.from(content).toString()).toBe('the plan');
    expect((await auditor.state()).resources).toEqual({ 'dev/web': { v: 1 } });
    expect((await auditor.history.diff({ revision: revision - 1 })).changes).toHaveLength(1);
    expect(await aegis(0, 'leases', '--as', 'auditor')).toMatchObject([{ release: id }]);
    expect(await aegis(0, 'auditor', 'list', '--as', 'auditor')).toMatchObject([
      { name: 'auditor' },
    ]);
  });

  test('does nothing else', async () => {
    const { id, permit } = await deploy(demo, { credential: 'demo-token' });
    const pending = await demo.ask({ action: 'deploy', resource: 'prod/web' });
    const shown = await auditor.show(pending.id);
    for (const attempt of [
      () => deploy(auditor),
      () => auditor.record('note', {}),
      () => auditor.vote(shown, 'approve'),
      () => auditor.cancel(pending.id),
      () => auditor.report(id, 'done'),
      () => auditor.giveBack(id),
      () => auditor.openTether(),
      () => auditor.redeem(permit, { action: 'deploy', resource: 'dev/web' }),
      () => auditor.stageSecret('db', 'value'),
      () => auditor.controls.revoke({ type: 'agent', id: 'demo' }),
    ]) {
      await expect(attempt(), String(attempt)).rejects.toMatchObject(refusal('forbidden'));
    }
    expect((await aegis(1, 'freeze', '--as', 'auditor')).error.code).toBe('forbidden');
    expect((await demo.cancel(pending.id)).outcome).toBe('cancelled');
  });

  test.each([
    ['revoked', ['revoke', 'auditor', 'revoked']],
    ['removed', ['auditor', 'remove', 'removed']],
  ])('loses an open stream when %s', async (name, command) => {
    const client = await cell.connect(await cell.enrol(name, 'auditors'), { transport: 'http' });
    const messages = client.evidence.ledger({ follow: true });
    await messages.next();
    const ending = all(messages).catch((error) => error);
    await aegis(0, ...command);
    expect(await ending).toMatchObject(refusal('revoked', `auditor ${name} was ${name}`));
  });
});

describe('statements', () => {
  test('form a thread that only an operator without an interest rules on', async () => {
    const { id } = await demo.ask({ action: 'refund', resource: 'prod/payments' });
    await cell.admin.vote(await cell.admin.show(id), 'approve');
    writeFileSync(inCell('sample.csv'), 'a,b');
    const finding = await aegis(
      0,
      'finding',
      id,
      'No ticket\u001b[2J',
      '--attach',
      'sample.csv',
      '--as',
      'auditor',
    );
    expect(finding).toMatchObject({
      by: 'auditor',
      role: 'auditor',
      against: { type: 'release', id },
    });
    await runCli(cell, ['challenge', finding.id, '-'], '\ufeffThere is one:\r\nFIN-204\r\n');

    const rule = (code, name) =>
      aegis(code, 'ruling', finding.id, 'It came later', '--decision', 'upheld', '--as', name);
    expect((await rule(1, 'auditor')).error.message).toContain('only an operator may rule');
    expect((await rule(1, 'admin')).error.message).toContain('asked for or voted on');
    await rule(0, 'second-operator');

    const thread = await aegis(0, 'findings', id, '--as', 'demo');
    expect(thread).toMatchObject([
      { id: finding.id, attachments: [{ name: 'sample.csv' }] },
      {
        type: 'challenge',
        text: 'There is one:\nFIN-204',
        against: { type: 'statement', id: finding.id },
      },
      { type: 'ruling', decision: 'upheld', subject: { type: 'release', id } },
    ]);
    const { stdout } = await runCli(cell, ['show', id]);
    expect(stdout).toContain('│ No ticket\\u001b[2J');
    expect((await readLedger(cell)).requests).toContainEqual({
      agent: 'auditor',
      request: expect.objectContaining({ kind: 'statement', type: 'finding' }),
    });
  });

  test('go against a report by its file or its hash, and nobody rules on their own', async () => {
    const saved = '{\n  "format": "aegis-report/1"\n}\n';
    writeFileSync(inCell('report.json'), `\uFEFF${saved.replaceAll('\n', '\r\n')}`);
    expect((await aegis(2, 'challenge', 'trust.json', 'Wrong file')).error.code).toBe('bad_file');
    const filed = await aegis(0, 'challenge', 'report.json', 'March is missing');
    const hash = sha256(saved);
    expect(await auditor.evidence.statements(hash)).toEqual([filed]);
    const ruling = {
      type: 'ruling',
      against: { type: 'statement', id: filed.id },
      text: 'So it is',
      decision: 'upheld',
    };
    await expect(cell.admin.evidence.file(ruling)).rejects.toMatchObject(
      refusal('forbidden', 'in dispute'),
    );
    await expect(demo.evidence.statements(hash)).rejects.toMatchObject(refusal('not_found'));
  });

  test('are refused from an agent, against nothing, or without words', async () => {
    const { id } = await deploy(demo);
    const draft = { type: 'finding', against: { type: 'release', id }, text: 'Odd' };
    for (const [client, change, code] of [
      [demo, {}, 'forbidden'],
      [auditor, { against: { type: 'release', id: '0'.repeat(32) } }, 'not_found'],
      [auditor, { against: { type: 'statement', id } }, 'not_found'],
      [auditor, { text: ' \n' }, 'malformed'],
      [auditor, { decision: 'upheld' }, 'malformed'],
      [second, { type: 'ruling' }, 'malformed'],
    ]) {
      await expect(client.evidence.file({ ...draft, ...change })).rejects.toMatchObject({ code });
    }
    expect(await auditor.evidence.statements(id)).toEqual([]);
  });
});

describe('erasure', () => {
  async function attached(bytes = 0) {
    const marker = randomBytes(16).toString('hex');
    const options = {
      idempotencyKey: marker.slice(0, 8),
      attachments: { scan: marker + ' '.repeat(bytes) + marker },
    };
    const { id } = await deploy(demo, options);
    const [{ hash }] = (await demo.show(id)).request.attachments;
    expect(cell.filesHolding(marker)).not.toEqual([]);
    return { id, hash, marker, options };
  }

  test('takes the bytes off the disk, and leaves the permit and the neighbours', async () => {
    const [{ id, hash, marker, options }, neighbour] = [await attached(400_000), await attached()];
    await demo.record('scanned', {}, { release: id, attachments: { copy: marker } });
    await demo.record('unrelated', {}, { attachments: { other: 'kept' } });
    const erased = await aegis(0, 'erase', '--release', id, '--reason', 'asked for');
    expect(erased.attachments).toMatchObject([
      { hash, status: 'erased', erasure: { by: 'admin', release: erased.id } },
      { status: 'erased' },
    ]);
    expect(cell.filesHolding(marker)).toEqual([]);
    expect(Buffer.from(await demo.attachment(neighbour.hash)).toString()).toContain(
      neighbour.marker,
    );
    expect((await aegis(1, 'attachment', hash, '-o', 'scan')).error).toMatchObject(
      refusal('erased', `erased by admin at ${erased.attachments[0].erasure.at}`),
    );
    // This uploads the same bytes again, and checks the permit.
    expect(await deploy(demo, options)).toMatchObject({ id, replayed: true });
    expect(cell.filesHolding(marker)).toEqual([]);
    expect(await aegis(0, 'erase', hash)).toMatchObject({ changed: false });
  });

  test('is refused to others, and for a hash that names nothing', async () => {
    const { hash } = await attached();
    await aegis(1, 'erase', hash, '--as', 'auditor');
    await aegis(1, 'erase', hash, '--as', 'demo');
    expect((await aegis(1, 'erase', hash, '--as', 'second-operator')).outcome).toBe('denied');
    expect((await aegis(2, 'erase', hash, '0'.repeat(64))).error.code).toBe('not_found');
    expect(await auditor.evidence.attachments([hash])).toEqual([{ hash, status: 'stored' }]);
  });

  test('can need a second person, and is finished after a crash', async () => {
    const rule = '  - name: erasure\n    resources: [aegis/attachments]\n    tier: reviewed\n';
    await cell.applyPolicy(STARTER_POLICY.replace('\nrules:\n', `\nrules:\n${rule}`));
    const { hash, marker } = await attached();
    const { id } = await aegis(3, 'erase', hash);
    expect(await auditor.evidence.attachments([hash])).toEqual([{ hash, status: 'stored' }]);

    // The vote is recorded, and capture is then held until it dies, while the erasure is permitted.
    const signer = await cell.signal('signer-aegis', 'SIGSTOP');
    await second
      .vote(await second.show(id), 'approve')
      .finally(() =>
        cell.signal('capture', 'SIGSTOP').finally(() => process.kill(signer, 'SIGCONT')),
      );
    try {
      await eventually(async () => {
        const permits = (await readLedger(cell)).decisions('release.permitted');
        expect(permits.map(({ release }) => release)).toContain(id);
      });
      expect(cell.filesHolding(marker)).not.toEqual([]);
    } finally {
      await cell.untilReady(await cell.signal('capture', 'SIGKILL'));
    }
    await eventually(() => expect(cell.filesHolding(marker)).toEqual([]));
  });
});

describe("an agent's bundle", () => {
  const bundleOf = async (client, options) => {
    const [head, ...events] = (await all(client.evidence.agentBundle(options))).map((line) =>
      JSON.parse(line),
    );
    return { ...head, events };
  };
  let worker, own, others;

  beforeAll(async () => {
    // The name of a writer, which its bundle must not pass for.
    worker = await cell.connect(await cell.enrol('signer-aegis'));
    const more = { credential: 'demo-token' };
    [own, others] = await Promise.all(
      [worker, demo].map((client) => times(30, () => deploy(client, more))),
    );
    await worker.record('note', { done: true });
    await worker.report(own[0].id, 'done');
    await worker.giveBack(own[0].id);
    const asked = await Promise.all(
      [worker, demo].map((client) => client.ask({ action: 'deploy', resource: 'prod/db' })),
    );
    const shown = await Promise.all(asked.map(({ id }) => second.show(id)));
    await Promise.all(shown.map((release) => second.vote(release, 'deny')));
    own.push(asked[0]);
    others.push(asked[1]);
  });

  test('holds all of its own releases, and nothing of any other', async () => {
    const bundle = await bundleOf(worker);
    expect(checkBundle(bundle, { publicKey: cell.trust.keys.aegis }).events).toBe(
      bundle.events.length,
    );
    expect(checkBundle(bundle, { trust: cell.trust }).kind).toBe('agent');
    expect(bundle.chain.chain_id).not.toBe(cell.trust.cell);
    const named = (type) =>
      bundle.events
        .filter(({ event_type }) => event_type === type)
        .flatMap(({ payload }) => payload.releases.map((ref) => ref.slice(0, 32)));
    const permitted = own
      .slice(0, -1)
      .map(({ id }) => id)
      .sort();
    expect(named('release.permitted').sort()).toEqual(permitted);
    expect(named('lease.granted').sort()).toEqual(permitted);
    expect(named('lens.voted')).toHaveLength(own.length * 3);
    expect(named('release.refused')).toEqual([own.at(-1).id]);
    expect(named('lease.ended')).toEqual([own[0].id]);
    const text = JSON.stringify(bundle);
    for (const kind of ['vote', 'record', 'report'])
      expect(text).toContain(`\\"kind\\":\\"${kind}\\"`);
    expect(others.filter(({ id }) => text.includes(id))).toEqual([]);
    expect(text).not.toContain('"demo"');
  });

  test('is what an auditor derives from the ledger, for a range and without payloads too', async () => {
    const whole = await bundleOf(auditor, { agent: worker.agent });
    const [from, to] = [2, -2].map((at) => whole.events.at(at).payload.ledger.sequence);
    const part = await bundleOf(auditor, { agent: worker.agent, from, to, withhold: true });
    expect(part.certificate.range).toEqual({ from, to });
    expect(part.events.map(({ payload_hash, payload }) => [payload_hash, payload])).toEqual(
      whole.events
        .filter(({ payload: { ledger } }) => ledger.sequence >= from && ledger.sequence <= to)
        .map(({ payload_hash }) => [payload_hash, undefined]),
    );
    const chain = new AgentChain(cell.trust, worker.agent, whole.certificate.range);
    for await (const message of auditor.evidence.ledger()) chain.read(message);
    expect(chain.builder.head).toBe(whole.certificate.head_hash);
  });

  test.each([
    [{ agent: 'demo' }, 'forbidden'],
    [{ from: 1, to: 2 }, 'not_found'],
    [{ from: 5, to: 2 }, 'malformed'],
    [{ to: 1e6 }, 'ledger_shorter'],
  ])('is refused for %j', async (options, code) => {
    await expect(bundleOf(worker, options)).rejects.toMatchObject({ code });
  });

  test('verifies under the old trust file after a rotation, which keeps the fingerprint', async () => {
    const before = readFileSync(cell.paths.trustFile, 'utf8');
    await aegis(0, 'rotate', 'signer-aegis');
    await aegis(0, 'rotate', 'custody');
    expect(checkBundle(await bundleOf(worker), { trust: cell.trust }).signer.publicKey).not.toBe(
      cell.trust.keys.aegis,
    );

    writeFileSync(inCell('received.json'), `\ufeff${before.replaceAll('\n', '\r\n')}\r\n`);
    const fingerprint = trustFingerprint(cell.trust);
    for (const command of [
      ['fingerprint'],
      ['fingerprint', 'received.json'],
      ['status'],
      ['up', '--detach'],
    ])
      expect(await aegis(0, ...command)).toMatchObject({ fingerprint });
    // The sealing key has changed, which only its own line shows.
    const { custody_sealing_key } = JSON.parse(before);
    expect((await runCli(cell, ['fingerprint', inCell('received.json')])).stdout).toContain(
      custody_sealing_key,
    );
    expect((await runCli(cell, ['fingerprint'])).stdout).not.toContain(custody_sealing_key);
  });
});
