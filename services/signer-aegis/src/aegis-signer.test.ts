import { leafHash, merkleRoot, openCheckpoint, sha256 } from '@aegis/evidence';
import { TestCell, type ReleaseFields } from '@aegis/protocol/testing';
import { describe, expect, test } from 'vitest';
import { TestService } from '../../../libs/ledger/testing/index.ts';
import { AegisSigner } from './aegis-signer.ts';

function startSigner(cell = new TestCell()) {
  const signer = new TestService(
    cell,
    { name: 'signer-aegis', follows: 'all', indexed: true },
    (runtime) => new AegisSigner(runtime),
  );
  /** A release that lacks only this signer. */
  const ready = (fields?: ReleaseFields) => {
    const asked = cell.ask(fields);
    cell.lensesApprove(asked);
    cell.attest(asked, { expires_ms: cell.clock.nowMs() + 330_000 });
    return asked;
  };
  const wait = (ms: number) => {
    cell.clock.advance(ms);
    signer.run();
  };
  return { cell, signer, ready, wait };
}

const setting = (set: string, if_revision?: number) => ({
  resource: set,
  changes: [{ set, document: 1 }],
  if_revision,
});

describe('an ending', () => {
  test("is a permit for the tier's time, up to the last moment before the deadline", () => {
    const { cell, ready, wait } = startSigner();
    const late = ready();
    cell.clock.advance(1);
    const inTime = ready();
    wait(29_999);
    expect(cell.outcome(late)).toBe('expired');
    expect(cell.ending(inTime)).toMatchObject({
      outcome: 'permitted',
      expiresMs: cell.clock.nowMs() + 300_000,
    });
  });

  test('is not a permit if a rejection or a cancel came after the attestation', () => {
    const { cell, signer, ready } = startSigner();
    const [rejected, cancelled] = [ready({ resource: 'prod/web' }), ready()];
    cell.vote('admin', rejected);
    cell.announce(rejected, 'approved');
    cell.vote('sre', rejected, 'deny');
    cell.cancel('sre', cancelled);
    signer.run();
    expect([cell.outcome(rejected), cell.outcome(cancelled)]).toEqual(['denied', 'cancelled']);
  });

  test('is not a permit after a restart with the clock set back', () => {
    const { cell, ready, wait } = startSigner();
    const asked = cell.ask();
    wait(29_000);
    const late = ready();
    cell.clock.advance(30_000);
    cell.refuse(asked, 'expired');
    cell.clock.setBack(30_000);
    startSigner(cell).signer.run();
    expect(cell.outcome(late)).toBe('expired');
  });
});

describe('if_revision', () => {
  test('lets one of the racers in a block win, and leaves other resources alone', () => {
    const { cell, signer, ready } = startSigner();
    const all = [
      ready(setting('dev/web', 0)),
      ready(setting('dev/web', 0)),
      ready({ resource: 'dev', changes: [{ delete: 'dev/web' }], if_revision: 0 }),
      ready(setting('dev/db', 0)),
      ready(setting('dev/web', 1)),
    ];
    signer.run();
    expect(new Set(all.map((asked) => cell.ending(asked)!.position[0])).size).toBe(1);
    expect(all.map((asked) => cell.ending(asked)!.revision)).toEqual([
      1,
      undefined,
      undefined,
      2,
      3,
    ]);
    expect(cell.ending(all[1])?.reasons).toEqual([
      'dev/web was changed in revision 1, after revision 0',
    ]);
  });

  test('sees an earlier deletion, and refuses a revision that does not exist', () => {
    const { cell, signer, ready } = startSigner();
    cell.change({ delete: 'dev/web' });
    const all = [ready({ if_revision: 0 }), ready({ if_revision: 2 }), ready({ if_revision: 1 })];
    signer.run();
    expect(all.map((asked) => cell.outcome(asked))).toEqual(['denied', 'denied', 'permitted']);
  });
});

describe('a redemption', () => {
  test('succeeds once, in one block or later', () => {
    const { cell, signer } = startSigner();
    const asked = cell.grant(cell.ask());
    cell.send('other', cell.redemption(asked), cell.redemption(asked));
    signer.run();
    cell.send('demo', cell.redemption(asked));
    signer.run();
    expect(cell.events('permit.redeemed')).toMatchObject([{ by: 'other' }]);
    expect(cell.events('redemption.refused')).toHaveLength(2);
  });

  test("needs a live permit, its request's text and a real signature", () => {
    const { cell, signer } = startSigner();
    const expired = cell.grant(cell.ask());
    cell.clock.advance(300_000);
    const [live, pending, denied] = [cell.grant(cell.ask()), cell.ask(), cell.ask()];
    cell.refuse(denied);
    cell.send('other', ...[expired, pending, denied].map((asked) => cell.redemption(asked)), {
      ...cell.redemption(live),
      proof: live.request,
    });
    cell.record(cell.envelope('capture', [cell.redemption(live)], { agent: 'other' }));
    signer.run();
    expect(cell.events('redemption.refused').flatMap(({ reasons }) => reasons)).toEqual([
      'the permit has expired',
      ...Array(3).fill('the ledger holds no such permit'),
      'no valid signature of other',
    ]);
  });
});

describe('checkpoints', () => {
  test('verify, and cover every message in order, strays included', () => {
    const { cell, ready, wait } = startSigner();
    const stray = cell.publish('quorum', Buffer.from('stray'));
    for (let round = 0; round < 3; round++) {
      ready();
      wait(1000);
    }
    wait(1000);
    const leaves = cell.messages.map(({ sequence }) =>
      leafHash(
        sequence === stray.sequence
          ? `invalid ${stray.writer} ${sha256(stray.bytes)}`
          : cell.block(sequence).certificateText,
      ),
    );
    const key = { name: `aegis/${cell.trust.cell}`, publicKey: cell.trust.keys.aegis };
    const checkpoints = cell
      .events('checkpoint.sealed')
      .map(({ note }) => openCheckpoint(note, key));
    expect(checkpoints).toHaveLength(4);
    for (const { size, root } of checkpoints) expect(root).toBe(merkleRoot(leaves.slice(0, size)));
    expect(checkpoints.at(-1)?.size).toBe(cell.messages.length - 1);
  });

  test('come at most once a second, and stop when the cell is idle', () => {
    const { cell, wait } = startSigner();
    const sealedAfter = (ms: number) => {
      wait(ms);
      return cell.events('checkpoint.sealed').length;
    };
    expect(sealedAfter(0)).toBe(1);
    cell.publish('quorum', Buffer.from('stray'));
    expect([sealedAfter(999), sealedAfter(1), sealedAfter(1000), sealedAfter(3_600_000)]).toEqual([
      1, 2, 2, 2,
    ]);
  });

  test('cover a message that slipped in while one was being written', () => {
    const { cell, signer, wait } = startSigner();
    signer.read();
    cell.publish('quorum', Buffer.from('stray'));
    signer.clock.runDue();
    wait(1000);
    expect(cell.events('checkpoint.sealed').map(({ note }) => note.split('\n')[1])).toEqual([
      '1',
      '3',
    ]);
  });

  test('are not signed over a gap', () => {
    const { cell, signer } = startSigner();
    cell.publish('quorum', Buffer.from('stray')).sequence++;
    expect(() => signer.run()).toThrow('the ledger is cut: message 2 is missing');
  });
});
