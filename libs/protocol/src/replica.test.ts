import { randomHex } from '@aegis/evidence';
import { describe, expect, test } from 'vitest';
import { about, TestCell, TestReader } from '../testing/index.ts';
import { LedgerDamage, STATE_WRITERS, type Draft } from './index.ts';

/** An event that changes nothing, and differs each time. */
const filler = (): Draft[] => [
  { type: 'leases.expired', payload: { through_ms: parseInt(randomHex(6), 16) } },
];

describe('a stray is skipped and reported, and the writer carries on', () => {
  const strays = {
    'not a block': [() => Buffer.from('hello'), /certificate/],
    'not UTF-8': [() => Buffer.from([0xff]), /UTF-8/],
    empty: [() => Buffer.alloc(0), /certificate/],
    'signed by another service': [
      (cell) => cell.seal('capture', filler(), { key: cell.key('quorum') }),
      /signature/,
    ],
    'altered after signing': [
      (cell) => Buffer.concat([cell.seal('capture', filler()), Buffer.from(' ')]),
      /signed head/,
    ],
    "of another cell's chain": [
      (cell) => new TestCell().seal('capture', filler(), { key: cell.key('capture') }),
      /another chain/,
    ],
    "of another writer's chain": [
      (cell) => cell.seal('quorum', filler(), { key: cell.key('capture') }),
      /another chain/,
    ],
  };
  test.each(Object.entries(strays))('%s', (_, [make, why]) => {
    const cell = new TestCell();
    cell.publish('capture', make(cell));
    cell.ask();
    expect(cell.view.open.size).toBe(1);
    expect(cell.auditor.skipped).toEqual([expect.stringMatching(why)]);
  });

  test.each(['stranger', '__proto__', 'constructor'])('on the subject of %s', (writer) => {
    const cell = new TestCell();
    cell.publish(writer, cell.messages[0].bytes);
    cell.auditor.read();
    expect(cell.auditor.skipped).toEqual(['no writer has that subject']);
  });

  test.each([1, 70])('a replay of the block %i back', (distance) => {
    const cell = new TestCell();
    const written = Array.from({ length: distance }, () => cell.write('custody', ...filler()));
    const head = cell.auditor.read().chains.head('custody');
    cell.publish('custody', written[0].bytes);
    expect(cell.auditor.read().chains.head('custody')).toEqual(head);
    expect(cell.auditor.skipped).toEqual(['it repeats an earlier block']);
  });
});

test("an event that is malformed or not the writer's is skipped, and the rest of its block is taken", () => {
  const cell = new TestCell();
  const asked = cell.ask();
  cell.write(
    'quorum',
    { type: 'release.refused', payload: { ...about(asked), outcome: 'denied', reasons: [] } },
    { type: 'lens.voted', payload: { ...about(asked), policy: 0, vote: 'deny', reasons: [] } },
    { type: 'quorum.tallied', payload: { ...about(asked), policy: 0, result: 'maybe' } },
    { type: 'quorum.tallied', payload: { ...about(asked), policy: 0, result: 'approved' } },
  );
  expect(cell.view.open.get(asked.release)).toMatchObject({ tallied: 'approved', verdicts: [] });
  expect(cell.auditor.skipped).toHaveLength(3);
});

describe('a lens cannot stop a reader', () => {
  test('by forking: it is quarantined, and nothing more of it is taken', () => {
    const cell = new TestCell();
    const fork = cell.seal('lens-risk', filler());
    cell.write('lens-risk', ...filler());
    cell.publish('lens-risk', fork);
    const asked = cell.ask();
    cell.lensesApprove(asked);
    expect(cell.tally(asked).result).toBe('denied');
    expect(cell.auditor.skipped).toEqual([
      'lens-risk forked its chain and is now quarantined',
      'lens-risk is quarantined',
    ]);
  });

  test('by naming a history that never was', () => {
    const cell = new TestCell();
    const read = { sequence: 1, heads: { 'signer-aegis': [1, randomHex(32)] } };
    cell.publish('lens-risk', cell.seal('lens-risk', filler(), { read }));
    expect(cell.auditor.read().chains.head('lens-risk')[0]).toBe(1);
  });
});

describe('a reader stops', () => {
  const expectStop = (reader: TestReader, why: RegExp) => {
    expect(() => reader.read()).toThrow(
      expect.objectContaining({ name: LedgerDamage.name, message: expect.stringMatching(why) }),
    );
  };

  test.each([
    ['another block at the same height', () => ({ count: 0 })],
    ['a block after another head', () => ({ head: randomHex(32) })],
    ['a block after a gap', () => ({ count: 2 })],
    [
      'a block dated before the last',
      (cell) => ({ issuedAt: new Date(cell.clock.nowMs() - 1).toISOString() }),
    ],
  ])('at %s', (_, alter) => {
    const cell = new TestCell();
    cell.write('custody', ...filler());
    cell.publish('custody', cell.seal('custody', filler(), alter(cell)));
    expectStop(
      cell.auditor,
      /cut or forked at message 3: it does not follow the last block of custody/,
    );
  });

  test.each(['is missing', 'was replaced'])(
    'when a block that another writer had read %s',
    (fate) => {
      const cell = new TestCell();
      const other = cell.seal('capture', filler());
      cell.write('capture', ...filler());
      cell.write('signer-cortex', ...filler());
      if (fate === 'is missing') cell.messages.splice(1, 1);
      else cell.messages[1].bytes = other;
      expectStop(new TestReader(cell), /signer-cortex had read another history of capture/);
    },
  );

  test("when the ledger starts with another cell's first block, another first block of its own, or none", () => {
    const cell = new TestCell();
    cell.ask();
    const { chains } = cell.auditor.read();
    const restarted = cell.seal('signer-aegis', filler(), {
      count: 0,
      head: cell.block(1).certificate.genesis_hash,
      chain: chains.identity('signer-aegis'),
    });
    for (const bytes of [new TestCell().messages[0].bytes, restarted]) {
      cell.messages[0].bytes = bytes;
      expectStop(new TestReader(cell), /cut or recreated/);
    }
    cell.messages.shift();
    expectStop(new TestReader(cell), /cut or recreated/);
  });
});

test('a reader is not troubled by the heads of writers that it does not follow', () => {
  const cell = new TestCell();
  const asked = cell.ask();
  cell.lensesApprove(asked);
  cell.grant(asked);
  expect(
    new TestReader(cell, { follows: STATE_WRITERS }).cell.past.releases.get(asked.release)?.ending
      .outcome,
  ).toBe('permitted');
});
