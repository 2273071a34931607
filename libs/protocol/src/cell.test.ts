import { randomHex } from '@aegis/evidence';
import { describe, expect, test } from 'vitest';
import { about, policyChange, releaseRequest, TestCell, TestReader } from '../testing/index.ts';

const changes = [{ set: 'dev/web', document: { replicas: 2 } }];

describe('state', () => {
  test('changes under both signatures, once', () => {
    const cell = new TestCell();
    const asked = cell.ask({ changes });
    cell.attest(asked, { expires_ms: cell.clock.nowMs() + 5 });
    expect(cell.view.state.get('dev/web')).toBeUndefined();
    cell.permit(asked);
    cell.permit(asked, { revision: 2 });
    cell.refuse(asked);
    expect(cell.view.state.get('dev/web')).toEqual({ replicas: 2 });
    expect(cell.view.state.versions).toEqual({ revision: 1, config: 0, policy: 0 });
    expect(cell.ending(asked)).toMatchObject({
      outcome: 'permitted',
      revision: 1,
      expiresMs: cell.clock.nowMs() + 5,
    });
  });

  test.each([
    ['an attestation of another request', { releases: ['another'] }, {}],
    ['an attestation under another configuration', { config: 1 }, {}],
    ['an attestation that has expired', { expires_ms: 1 }, {}],
    ['a permit under another configuration', {}, { config: 1 }],
    ['a permit that skips a revision', {}, { revision: 2 }],
    ['a permit that names no revision', {}, { revision: undefined }],
  ])('does not change with %s', (_, attestation, permit) => {
    const cell = new TestCell();
    const asked = cell.ask({ changes });
    cell.attest(asked, attestation);
    cell.permit(asked, permit);
    expect(cell.ending(asked)).toMatchObject({
      outcome: 'denied',
      reasons: [expect.stringContaining('void')],
    });
    expect(cell.view.state.get('dev/web')).toBeUndefined();
  });

  test('changes for one release only when a permit names several, or one twice', () => {
    const cell = new TestCell();
    const [first, second] = [cell.ask({ changes }), cell.ask({ changes })];
    cell.attest(first, about(first, second));
    cell.permit(first, about(first, first, second));
    expect([cell.outcome(first), cell.outcome(second)]).toEqual(['permitted', 'denied']);
    expect(cell.view.state.versions.revision).toBe(1);
  });

  test('counts the configuration and the policy by the revision that last changed them', () => {
    const cell = new TestCell();
    cell.change(policyChange());
    cell.change(cell.identity('agents', 'third'));
    cell.change(...changes);
    cell.grant(cell.ask());
    expect(cell.view.state.versions).toEqual({ revision: 3, config: 2, policy: 1 });
  });

  test('is not replaced by a second first block', () => {
    const cell = new TestCell();
    const [created] = cell.events('cell.created');
    cell.write('signer-aegis', {
      type: 'cell.created',
      payload: { ...created, writers: {}, resources: { 'dev/web': 1 } },
    });
    expect(cell.view.state.get('dev/web')).toBeUndefined();
    expect(cell.view.roster.keyOf('capture')).toBe(cell.key('capture').publicKey);
  });

  test('follows a key that moves between names in either order', () => {
    const cell = new TestCell();
    cell.change(
      cell.identity('agents', 'demo', { keyOf: 'other' }),
      cell.identity('agents', 'other', { keyOf: 'demo' }),
    );
    const owner = (keyOf: string) =>
      cell.view.state.configuration.ownerOf(cell.key(keyOf).publicKey)?.name;
    expect([owner('demo'), owner('other')]).toEqual(['other', 'demo']);
  });

  test('is found at every past revision', () => {
    const cell = new TestCell();
    for (let revision = 1; revision <= 9; revision++) {
      const name = revision % 2 === 0 ? 'dev/web' : 'dev/db';
      cell.change(revision === 6 ? { delete: name } : { set: name, document: revision });
    }
    const past = Array.from(
      { length: 10 },
      (_, revision) => cell.view.past.revisions.versionAt('dev/web', revision)?.document ?? '-',
    );
    expect(past.join('')).toBe('--2244--88');
  });
});

describe('an id', () => {
  test("belongs to one agent's first request under it, for good", () => {
    const cell = new TestCell();
    const first = cell.ask({ idempotency_key: 'once' });
    cell.ask({ idempotency_key: 'once', action: 'destroy' });
    expect(cell.view.open.get(first.release)?.hash).toBe(first.request);
    cell.refuse(first);
    cell.ask({ idempotency_key: 'once' });
    const others = cell.ask({ as: 'other', idempotency_key: 'once' });
    expect([...cell.view.open.keys()]).toEqual([others.release]);
  });

  test('that is repeated stays open without the index until the record names that repeat', () => {
    const cell = new TestCell();
    const reader = new TestReader(cell, { indexed: false });
    const { release } = cell.grant(cell.ask({ idempotency_key: 'once' }));
    cell.ask({ idempotency_key: 'once' });
    const sequence = cell.messages.length;
    cell.write('signer-aegis', {
      type: 'release.repeated',
      payload: { release, sequence: sequence - 1 },
    });
    expect(reader.cell.open.size).toBe(1);
    cell.write('signer-aegis', { type: 'release.repeated', payload: { release, sequence } });
    expect(reader.cell.open.size).toBe(0);
  });
});

test('a lens has one vote, for one request, under one policy', () => {
  const cell = new TestCell();
  const asked = cell.ask();
  const votes = () => cell.view.open.get(asked.release)!.verdicts.map(({ vote }) => vote);
  cell.judge({ ...asked, request: randomHex(32) }, { risk: 'approve' });
  cell.judge(asked, { risk: 'deny' });
  cell.judge(asked, { risk: 'approve' });
  expect(votes()).toEqual(['deny']);
  cell.change(policyChange());
  cell.write('lens-risk', {
    type: 'lens.voted',
    payload: { ...about(asked), policy: 0, vote: 'approve', reasons: [] },
  });
  expect(votes()).toEqual([]);
});

test('a malformed request on the ledger is passed over, and its neighbours are not', () => {
  const cell = new TestCell();
  const [, sound] = cell.send('demo', releaseRequest({ resource: '../x' }), releaseRequest());
  expect([...cell.view.open.keys()]).toEqual([sound.release]);
});

test("only the requester's report on a permit is kept, and done is final", () => {
  const cell = new TestCell();
  const { release } = cell.grant(cell.ask());
  const report = (agent: string, status) => {
    cell.send(agent, { kind: 'report', release, status });
    return cell.view.past.releases.get(release)?.report?.status;
  };
  expect([
    report('other', 'done'),
    report('demo', 'failed'),
    report('demo', 'done'),
    report('demo', 'failed'),
  ]).toEqual([undefined, 'failed', 'done', 'done']);
});
