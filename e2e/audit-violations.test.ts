import { audit, exportLines } from '@aegis/audit';
import { checkBundle, randomHex, sha256 } from '@aegis/evidence';
import {
  agentBundleBuilder,
  AgentChain,
  isoTime,
  nameOfOperation,
  stopId,
  type Draft,
  type Operation,
} from '@aegis/protocol';
import { about, releaseRequest, TestCell, type Asked } from '@aegis/protocol/testing';
import { hashRow, openReport, signReport, stateDigest } from '@aegis/verifier/export';
import { describe, expect, test } from 'vitest';
import { auditOf, checkpointOf, exportOf, seal } from './support/audit-kit.ts';

const LEASED = { credential: 'demo-token' };

function approved(cell: TestCell, fields = {}): Asked {
  const asked = cell.ask(fields);
  cell.lensesApprove(asked);
  cell.announce(asked, 'approved');
  return asked;
}

const permitted = (cell: TestCell, fields = {}) => cell.grant(approved(cell, fields));
const operate = (cell: TestCell, operation: Operation) =>
  approved(cell, { as: 'admin', ...nameOfOperation(operation), operation });
const aegis = (cell: TestCell, type: string, payload: object) =>
  cell.write('signer-aegis', { type, payload } as Draft);
const custody = (cell: TestCell, type: string, { release }: Asked, forMs = 60_000) =>
  cell.write('custody', {
    type,
    payload: { releases: [release], expires_ms: cell.clock.nowMs() + forMs },
  } as Draft);

function leased(cell: TestCell): Asked {
  const asked = permitted(cell, LEASED);
  custody(cell, 'lease.granted', asked);
  return asked;
}

function order(
  cell: TestCell,
  by: string,
  request: object = { kind: 'freeze', scope: {}, nonce: 'n' },
) {
  const { cell: _, requests, ...signed } = cell.envelope(by, [request as never]);
  return { ...signed, text: requests[0]!, received_ms: cell.clock.nowMs() };
}

function askToRedeem(cell: TestCell, asked: Asked) {
  const [text] = cell.envelope('other', [cell.redemption(asked)]).requests;
  cell.send('other', JSON.parse(text!));
  return { release: asked.release, redemption: sha256(`\0${text}`) };
}

/** The kinds of violation that each misdeed must give, in the ledger's order, and words from the last. */
const MISDEEDS: Record<string, [kinds: string, words: string, act: (cell: TestCell) => unknown]> = {
  'capture forges a request': [
    'signature',
    'does not verify',
    (cell) =>
      cell.record({
        ...cell.envelope('capture', [releaseRequest()], { agent: 'demo' }),
        key: cell.key('demo').publicKey,
      }),
  ],
  'capture records a vote under a key of its own': [
    'signature',
    'never theirs',
    (cell) => cell.record(cell.envelope('capture', [cell.ballot(cell.ask())], { agent: 'admin' })),
  ],
  'capture alters a record': [
    'signature',
    'does not verify',
    (cell) => {
      const { cell: _, ...payload } = cell.envelope('demo', [
        { kind: 'record', type: 'step', payload: 1 },
      ]);
      cell.write('capture', {
        type: 'records.received',
        payload: { ...payload, requests: ['{}'] },
      });
    },
  ],
  "a service writes another's event": [
    'record',
    'may write',
    (cell) =>
      cell.write('quorum', {
        type: 'release.refused',
        payload: { ...about(cell.ask()), outcome: 'denied', reasons: [] },
      }),
  ],
  'the policy lens approves what the policy refuses': [
    'verdict',
    'policy says deny',
    (cell) => cell.judge(cell.ask({ resource: 'forbidden/web' }), { policy: 'approve' }),
  ],
  'the quorum approves without the person': [
    'tally',
    'come to waiting',
    (cell) => approved(cell, { resource: 'prod/web' }),
  ],
  "both keys take the requester's own vote": [
    'attestation permit',
    'lacked its quorum',
    (cell) => {
      const asked = cell.ask({ as: 'admin', resource: 'prod/web' });
      cell.lensesApprove(asked);
      cell.vote('admin', asked);
      cell.grant(asked);
    },
  ],
  'both keys override a veto': [
    'attestation permit',
    'the votes deny it',
    (cell) => {
      const asked = cell.ask();
      cell.judge(asked, { policy: 'approve', limits: 'deny', risk: 'approve' });
      cell.grant(asked);
    },
  ],
  'both keys sign after the deadline': [
    'attestation permit',
    'had expired',
    (cell) => {
      const asked = approved(cell);
      cell.clock.advance(86_400_000);
      cell.grant(asked);
    },
  ],
  'the AEGIS key signs alone': [
    'permit',
    'had not attested',
    (cell) => cell.permit(approved(cell)),
  ],
  'the AEGIS key signs twice': ['permit', 'ended already', (cell) => cell.permit(permitted(cell))],
  'the AEGIS key skips a revision': [
    'permit',
    'wrong revision',
    (cell) => {
      const asked = approved(cell, { changes: [{ set: 'dev/web', document: 1 }] });
      cell.attest(asked);
      cell.permit(asked, { revision: 5 });
    },
  ],
  'a permit lasts too long': [
    'permit',
    'longer than its tier',
    (cell) => {
      const asked = approved(cell);
      cell.attest(asked);
      cell.permit(asked, { expires_ms: 8e12 });
    },
  ],
  'a permit ignores a cancellation': [
    'permit',
    'had cancelled',
    (cell) => {
      const asked = approved(cell);
      cell.cancel('demo', asked);
      cell.grant(asked);
    },
  ],
  'a permit ignores its condition': [
    'permit',
    'no longer at the revision',
    (cell) => {
      permitted(cell, { changes: [{ set: 'dev/web', document: 1 }] });
      permitted(cell, { if_revision: 0 });
    },
  ],
  'a permit ignores a freeze': [
    'attestation permit',
    'is frozen',
    (cell) => {
      aegis(cell, 'stop.ordered', order(cell, 'sre'));
      permitted(cell);
    },
  ],
  'a permit goes ahead of a relayed stop': [
    'permit',
    'still unanswered',
    (cell) => {
      cell.write('custody', { type: 'stop.relayed', payload: order(cell, 'sre') });
      permitted(cell);
    },
  ],
  'a denial has no grounds': [
    'denial',
    'no vote, rule or stop',
    (cell) => cell.refuse(approved(cell)),
  ],
  'an expiry comes early': [
    'denial',
    'had not run out',
    (cell) => cell.refuse(cell.ask(), 'expired'),
  ],
  'a cancellation is by another agent': [
    'denial',
    'nobody with standing',
    (cell) => {
      const asked = cell.ask();
      cell.cancel('other', asked);
      cell.refuse(asked, 'cancelled');
    },
  ],
  'the Cortex key declines for nothing': [
    'denial',
    'nothing stood in its way',
    (cell) =>
      cell.write('signer-cortex', {
        type: 'release.declined',
        payload: { ...about(approved(cell)), reasons: [] },
      }),
  ],
  'a new release is dropped as a repeat': [
    'denial',
    'as a repeat',
    (cell) =>
      aegis(cell, 'release.repeated', {
        release: cell.ask().release,
        sequence: cell.messages.length,
      }),
  ],
  'a permit is redeemed twice': [
    'redemption',
    'was redeemed by',
    (cell) => {
      const asked = permitted(cell);
      for (let turn = 0; turn < 2; turn++)
        aegis(cell, 'permit.redeemed', { ...askToRedeem(cell, asked), by: 'other' });
    },
  ],
  'a good permit is not redeemed': [
    'redemption',
    'permit was good',
    (cell) =>
      aegis(cell, 'redemption.refused', { ...askToRedeem(cell, permitted(cell)), reasons: [] }),
  ],
  'a lease has no permit': [
    'lease',
    'no permit',
    (cell) => custody(cell, 'lease.granted', approved(cell, LEASED)),
  ],
  'a permit gets two leases': [
    'lease',
    'one already',
    (cell) => custody(cell, 'lease.granted', leased(cell)),
  ],
  'a lease lasts too long': [
    'lease',
    'longer than its credential',
    (cell) => custody(cell, 'lease.granted', permitted(cell, LEASED), 60_001),
  ],
  'a lease is renewed unasked': [
    'lease',
    'had not asked',
    (cell) => custody(cell, 'lease.renewed', leased(cell)),
  ],
  'a lease goes to a revoked agent': [
    'lease',
    'revoked by sre',
    (cell) => {
      const asked = permitted(cell, LEASED);
      aegis(
        cell,
        'stop.ordered',
        order(cell, 'sre', { kind: 'revoke', target: { type: 'agent', id: 'demo' } }),
      );
      custody(cell, 'lease.granted', asked);
    },
  ],
  'a revoked lease is left running': [
    'revocation',
    'left this lease running',
    (cell) => {
      aegis(
        cell,
        'stop.ordered',
        order(cell, 'sre', { kind: 'revoke', target: { type: 'lease', id: leased(cell).release } }),
      );
      leased(cell);
      leased(cell);
    },
  ],
  'a lease outlives its rollback': [
    'revocation',
    'rolled back',
    (cell) => {
      leased(cell);
      cell.grant(
        operate(cell, {
          type: 'rollback',
          revision: 0,
          since_ms: 0,
          scope: { prefixes: ['dev/web'] },
        }),
      );
      custody(cell, 'lease.granted', permitted(cell, { ...LEASED, resource: 'dev/api' }));
    },
  ],
  "a freeze is an agent's": [
    'revocation',
    'no operator ordered',
    (cell) => aegis(cell, 'stop.ordered', order(cell, 'demo')),
  ],
  'a valid stop is dismissed': [
    'revocation',
    'dismissed a stop',
    (cell) => {
      const payload = order(cell, 'sre');
      cell.write('custody', { type: 'stop.relayed', payload });
      aegis(cell, 'stop.dismissed', { id: stopId(payload) });
    },
  ],
  'a healthy tether is severed': [
    'sever',
    'neither lapsed',
    (cell) => {
      cell.send('demo', { kind: 'tether', ttl_ms: 5000 });
      aegis(cell, 'tethers.severed', {
        tethers: [...cell.view.controls.tethers.keys()],
        cause: 'lapsed',
      });
    },
  ],
  'a rollback makes other changes than the history gives': [
    'rollback',
    'not those that the ledger gives',
    (cell) => {
      permitted(cell, { changes: [{ set: 'dev/web', document: 1 }] });
      const asked = operate(cell, { type: 'rollback', revision: 0, since_ms: 0, scope: {} });
      cell.attest(asked);
      cell.permit(asked, { changes_root: sha256('other changes') });
    },
  ],
  'a recovery adds an agent': [
    'recovery',
    'neither an operator',
    (cell) =>
      cell.write('signer-cortex', {
        type: 'recovery.attested',
        payload: { id: randomHex(16), config: 0, changes: [cell.identity('agents', 'new')] },
      }),
  ],
  'a signer claims not to have read its own block': [
    'read_position',
    'before its own last block',
    (cell) => {
      const read = { sequence: approved(cell) && cell.messages.length, heads: {} };
      cell.refuse(cell.ask({ resource: 'forbidden/web' }));
      const drafts: Draft[] = [{ type: 'stop.dismissed', payload: { id: randomHex(16) } }];
      cell.publish('signer-aegis', cell.seal('signer-aegis', drafts, { read }));
    },
  ],
  'a signer claims to have read the future': [
    'read_position',
    'cannot be',
    (cell) => {
      const drafts: Draft[] = [{ type: 'stop.dismissed', payload: { id: randomHex(16) } }];
      cell.publish(
        'signer-aegis',
        cell.seal('signer-aegis', drafts, { read: { sequence: 99, heads: {} } }),
      );
    },
  ],
};

test.each(Object.entries(MISDEEDS))('it is a violation when %s', async (_, [kinds, words, act]) => {
  const cell = new TestCell();
  act(cell);
  seal(cell);
  const { result, violations } = await auditOf(cell);
  expect(violations.listed.map(({ kind }) => kind).join(' ')).toBe(kinds);
  expect(violations.listed.at(-1)).toMatchObject({
    message: expect.stringContaining(words),
    sequence: expect.any(Number),
    seq_number: expect.any(Number),
  });
  expect(result).toBe('violations');
});

test('a permit is judged by what its signer had read, whatever landed in between', async () => {
  const outcomeWith = async (order: string[]) => {
    const cell = new TestCell();
    const asked = cell.ask({ resource: 'prod/web' });
    cell.lensesApprove(asked);
    let block: Uint8Array;
    const payload = { ...about(asked), config: 0, expires_ms: cell.clock.nowMs() + 1000 };
    const steps = {
      approve: () => cell.vote('admin', asked),
      reject: () => cell.vote('sre', asked, 'deny'),
      decide: () => (block = cell.seal('signer-cortex', [{ type: 'release.attested', payload }])),
      land: () => cell.publish('signer-cortex', block),
    };
    for (const step of order) steps[step]();
    seal(cell);
    return (await auditOf(cell)).result;
  };
  expect(await outcomeWith(['approve', 'decide', 'reject', 'land'])).toBe('clean');
  expect(await outcomeWith(['decide', 'approve', 'land'])).toBe('violations');
});

test('an export that does not verify vouches for nothing', async () => {
  const cell = new TestCell();
  permitted(cell);
  seal(cell);
  const lines = await exportOf(cell);
  lines[2].block = lines[2].block.replace('dev/web', 'dev/api');
  expect(await audit(cell.trust, lines)).toMatchObject({
    result: 'violations',
    coverage: undefined,
    checked: [],
    violations: { listed: [{ kind: 'evidence', sequence: 2, writer: 'capture', seq_number: 1 }] },
  });
});

test('a false starting state passes on its own, says so, and fails against the audit before', async () => {
  const cell = new TestCell();
  aegis(cell, 'stop.ordered', order(cell, 'sre'));
  seal(cell);
  const previous = await auditOf(cell);
  permitted(cell);
  seal(cell);
  const lines = (await exportOf(cell, { from: { sequence: 3 } })).filter(
    ({ table }) => table !== 'freezes',
  );
  const rows = lines
    .filter((line) => 'row' in line)
    .map(({ table, archive, key, row }) => ({
      kind: table ? 'table' : 'archive',
      name: table ?? archive,
      key,
      row,
    }));
  lines.find((line) => line.start_digest).start_digest = stateDigest(
    lines[0].start,
    rows.reduce(hashRow, ''),
  );

  const alone = await audit(cell.trust, lines);
  expect(alone).toMatchObject({ result: 'clean', coverage: { start_rests_on: 'exporter' } });
  expect(alone.not_checked[0]).toContain("exporter's word");
  expect((await audit(cell.trust, lines, { previous })).violations.listed).toMatchObject([
    { kind: 'range' },
  ]);
});

test('a decision that falls between two audits is no pass', async () => {
  const cell = new TestCell();
  const asked = cell.ask({ resource: 'prod/web' });
  const payload = { ...about(asked), config: 0, expires_ms: cell.clock.nowMs() + 1000 };
  const withoutQuorum = cell.seal('signer-cortex', [{ type: 'release.attested', payload }]);
  cell.ask();
  seal(cell);
  const previous = await auditOf(cell);
  const innocent = [...cell.messages];
  cell.publish('signer-cortex', withoutQuorum);
  seal(cell);
  // An exporter that does not widen the range to what the signer had read.
  const readings = [innocent, cell.messages];
  const from = { sequence: previous.coverage!.to + 1 };
  const lines = [];
  for await (const line of exportLines(cell.trust, () => readings.shift()!, { from }))
    lines.push(JSON.parse(line));
  expect(await audit(cell.trust, lines, { previous })).toMatchObject({
    result: 'incomplete',
    not_recomputed: { listed: [{ kind: 'before_range', writer: 'signer-cortex' }] },
    not_checked: expect.arrayContaining(['What is listed as not recomputed.']),
  });
});

test('a withheld range of nothing but invalid messages is no pass', async () => {
  const cell = new TestCell();
  cell.publish('capture', Uint8Array.of(1));
  seal(cell);
  const lines = await exportOf(cell, { from: { sequence: 2 }, withhold: true });
  expect((await audit(cell.trust, lines)).result).toBe('incomplete');
});

test('a signed report with an unknown result is refused', async () => {
  const cell = new TestCell();
  seal(cell);
  const key = cell.key('auditor');
  const signed = signReport({ ...(await auditOf(cell)), result: 'failed' as never }, key);
  expect(() => openReport(signed, key.publicKey)).toThrow('the result of an audit');
});

describe("an agent's bundle", () => {
  async function auditBundle(choose: (events: object[]) => object[]) {
    const cell = new TestCell();
    permitted(cell);
    permitted(cell, { as: 'other' });
    const range = { from: 1, to: cell.messages.length };
    const chain = new AgentChain(cell.trust, 'demo', range);
    const all = cell.messages
      .flatMap((message) => chain.read(message).lines)
      .map((line) => JSON.parse(line));
    const builder = agentBundleBuilder(cell.trust, 'demo', 1);
    const events = choose(all).map(({ event_type: type, timestamp, payload }) =>
      JSON.parse(builder.append({ type, timestamp, payload })),
    );
    const coverage = { cell: cell.trust.cell, checkpoint: checkpointOf(cell), range };
    const head = builder.certify(cell.key('signer-aegis'), isoTime(cell.clock.nowMs()), coverage);
    seal(cell);
    return auditOf(cell, { bundle: checkBundle({ ...head, events }, { trust: cell.trust }) });
  }

  test('is complete when it has all that the ledger says', async () => {
    const report = await auditBundle((events) => events);
    expect(report.result).toBe('clean');
    expect(report.checked.at(-1)).toContain('bundle of demo');
  });

  test('is not when the AEGIS key signed it with an event left out', async () => {
    const { violations } = await auditBundle((events) => events.toSpliced(2, 1));
    expect(violations.listed).toMatchObject([
      { kind: 'bundle', message: expect.stringContaining('it has 6 events') },
    ]);
  });
});
