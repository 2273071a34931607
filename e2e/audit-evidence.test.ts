import { makeDossier } from '@aegis/audit';
import {
  canonicalJson,
  cosignCheckpoint,
  EvidenceError,
  generateSigningKey,
  requestHash,
  sha256,
} from '@aegis/evidence';
import { statementId, type Request } from '@aegis/protocol';
import { about, releaseRequest, TestCell } from '@aegis/protocol/testing';
import {
  exportedMessages,
  LedgerVerifier,
  verifyDossier,
  verifyExport,
} from '@aegis/verifier/export';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Gate } from './promises/testing/gate.ts';
import { auditOf, checkpointOf, exportOf, seal } from './support/audit-kit.ts';
import { eventfulCell } from './support/eventful-cell.ts';

let made: ReturnType<typeof eventfulCell> | undefined;
/** Read by many tests, and changed by none. */
const eventful = () => (made ??= eventfulCell());

async function dossierOf(cell: TestCell, release: string, options = {}) {
  const dossier = await makeDossier(cell.trust, () => cell.messages, release, options);
  return { ...dossier, values: dossier.lines.map((line) => JSON.parse(line)) };
}

/** Every place in the lines, as the path to it. */
function placesIn(value: unknown, path: (string | number)[] = []): (string | number)[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => {
    const here = [...path, Array.isArray(value) ? Number(key) : key];
    return [here, ...placesIn(member, here)];
  });
}

function altered(value: unknown, dice: number): unknown {
  if (typeof value === 'number') return value + 1;
  if (typeof value === 'boolean') return !value;
  if (typeof value !== 'string') return value === null ? {} : null;
  // White space after a note is no part of it.
  const at = dice % Math.max(value.trimEnd().length, 1);
  const other = value[at] === 'a' ? 'b' : 'a';
  return (
    value.slice(0, at) +
    [other, '', other + value.charAt(at)][value === '' ? 0 : dice % 3] +
    value.slice(at + 1)
  );
}

const TAMPERINGS = {
  change: (parent, key, dice) => (parent[key] = altered(parent[key], dice)),
  drop: (parent, key) =>
    Array.isArray(parent) ? parent.splice(key, 1) : Reflect.deleteProperty(parent, key),
  add: (parent, key) =>
    Array.isArray(parent) ? parent.splice(key, 0, parent[key]) : (parent.extra = parent[key]),
  reorder: (parent, key, dice) => {
    const other = Object.keys(parent)[dice % Object.keys(parent).length]!;
    [parent[key], parent[other]] = [parent[other], parent[key]];
  },
};

/** @param isCovered Whether anything signed or hashed covers a place. */
async function expectAllRefused(lines, verify, isCovered = (_path) => true, mend = (_lines) => {}) {
  await verify(lines);
  const places = placesIn(lines).filter(isCovered);
  const tampering = fc.constantFrom(...Object.values(TAMPERINGS));
  // Lines and their own fields are few beside the depths of a header, and must not be missed.
  const place = fc.oneof(
    fc.constantFrom(...places),
    fc.constantFrom(...places.filter(({ length }) => length <= 2)),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.noBias(place),
      tampering,
      fc.noBias(fc.nat()),
      async (path, tamper, dice) => {
        const copy = structuredClone(lines);
        tamper(
          path.slice(0, -1).reduce((value, key) => value[key], copy),
          path.at(-1),
          dice,
        );
        mend(copy);
        fc.pre(canonicalJson(copy) !== canonicalJson(lines));
        await expect(verify(copy)).rejects.toBeInstanceOf(EvidenceError);
      },
    ),
    { seed: 7, numRuns: 200, endOnFailure: true },
  );
}

describe('whatever is changed, dropped, added or reordered is refused', () => {
  test.each([
    ['an export', {}],
    ['a withheld export', { withhold: true }],
    ['a range', { from: { sequence: 30 } }],
    ['a withheld range', { from: { sequence: 30 }, withhold: true }],
  ])('in %s', async (_, options) => {
    const { gate } = eventful();
    const lines = await exportOf(gate, options);
    await expectAllRefused(lines, (values) => verifyExport(values, gate.trust));
  });

  test('in a dossier', async () => {
    const { gate, asked } = eventful();
    const { values } = await dossierOf(gate, asked.release);
    await expectAllRefused(values, (lines) => verifyDossier(lines, gate.trust));
  });

  test("inside a dossier's lines, even with its digest made anew", async () => {
    const { gate, asked } = eventful();
    const { values } = await dossierOf(gate, asked.release);
    const isProven = (path) => path.length > 1 && !['left_out', 'digest'].includes(path[1]);
    const mend = (lines) =>
      (lines.at(-1).digest = lines
        .slice(0, -1)
        .reduce((hash, line) => sha256(hash + canonicalJson(line)), ''));
    await expectAllRefused(values, (lines) => verifyDossier(lines, gate.trust), isProven, mend);
  });
});

describe('an export', () => {
  test('gives back every byte, and verifies across rotations under the first trust file', async () => {
    const { gate } = eventful();
    const lines = await exportOf(gate);
    const checked = await verifyExport(lines, gate.trust);
    expect(checked).toMatchObject({ from: 1, handovers: 1, invalidMessages: 1, retired: false });
    const messages = [];
    for await (const message of exportedMessages(lines)) messages.push(message);
    const plain = (all) =>
      all.map(({ bytes, ...place }) => ({ ...place, bytes: Buffer.from(bytes).toString('hex') }));
    expect(plain(messages)).toEqual(plain(gate.messages.slice(0, -1)));

    const knowing = { ...gate.trust, lineage: gate.view.roster.lineage() };
    expect(
      await verifyExport(await exportOf(gate, { to: { sequence: 3 } }), knowing),
    ).toMatchObject({ retired: true });
  });

  test("withheld, shows none of agents' text", async () => {
    const { gate } = eventful();
    for (const from of [undefined, { sequence: 30 }])
      expect(JSON.stringify(await exportOf(gate, { from, withhold: true }))).not.toMatch(
        /business|prod\/web|Why\?/,
      );
  });

  test('fails without its tail, and against a newer or a forked checkpoint', async () => {
    const cell = new TestCell();
    cell.ask();
    seal(cell);
    const older = await exportOf(cell);
    const shared = cell.messages.length;
    cell.ask();
    const held = checkpointOf(cell);
    seal(cell);
    const newer = await exportOf(cell);
    expect(await verifyExport(newer, cell.trust, { checkpoint: held })).toMatchObject({
      heldSize: 4,
    });
    expect(
      await verifyExport(newer, cell.trust, { checkpoint: older.at(-1).checkpoint }),
    ).toMatchObject({ heldSize: 2 });
    await expect(verifyExport(newer.slice(0, -2), cell.trust)).rejects.toThrow('tail is missing');
    await expect(verifyExport(newer.toSpliced(-2, 1), cell.trust)).rejects.toMatchObject({
      check: 'certificate',
    });
    await expect(verifyExport(older, cell.trust, { checkpoint: held })).rejects.toThrow(
      'older or was cut',
    );

    cell.messages.length = shared;
    cell.publish('capture', Uint8Array.of(1));
    await expect(
      verifyExport(newer, cell.trust, { checkpoint: checkpointOf(cell) }),
    ).rejects.toThrow('forked');
    await expect(verifyExport(newer, new TestCell().trust)).rejects.toThrow('not of cell');
  });

  test('can be required to have cosignatures', async () => {
    const cell = new TestCell();
    const note = checkpointOf(cell);
    seal(cell);
    const lines = await exportOf(cell);
    const keys = [generateSigningKey(), generateSigningKey()];
    const witnesses = keys.map(({ publicKey }, index) => ({ name: `witness-${index}`, publicKey }));
    const checkpoint = note + cosignCheckpoint(note, 'witness-1', keys[1]!, 1_800_000_000);
    expect(
      (await verifyExport(lines, cell.trust, { checkpoint, witnesses, quorum: 1 })).cosignatures,
    ).toHaveLength(1);
    await expect(verifyExport(lines, cell.trust, { checkpoint, witnesses })).rejects.toThrow(
      '2 must',
    );
    await expect(verifyExport(lines, cell.trust, { witnesses, quorum: 1 })).rejects.toThrow(
      '1 must',
    );
  });

  test('takes a range by time', async () => {
    const { gate } = eventful();
    const timeOf = ({ block }) => Date.parse(JSON.parse(block.split('\n')[0]).issued_at);
    const timeMs = Date.parse(gate.trust.created_at) + 3000;
    const all = (await exportOf(gate)).filter(({ block }) => block);
    const range = (await exportOf(gate, { from: { timeMs }, to: { timeMs } })).filter(
      ({ block }) => block,
    );
    expect(range).toEqual(expect.arrayContaining(all.filter((line) => timeOf(line) === timeMs)));
    expect(range.length).toBeLessThan(all.length / 2);
    await expect(exportOf(gate, { from: { timeMs: timeMs + 1e6 } })).rejects.toMatchObject({
      code: 'empty_range',
    });
  });

  test("agrees with the cell's readers on a lens that forks, and can resume from a snapshot", async () => {
    const cell = new TestCell();
    const payload = { ...about(cell.ask()), policy: 0, vote: 'approve' as const, reasons: [] };
    const fork = cell.seal('lens-risk', [
      { type: 'lens.voted', payload: { ...payload, vote: 'deny' } },
    ]);
    cell.write('lens-risk', { type: 'lens.voted', payload });
    cell.publish('lens-risk', fork);
    cell.write('lens-risk', { type: 'lens.voted', payload });
    seal(cell);
    expect(await auditOf(cell)).toMatchObject({ result: 'clean', notices: { count: 2 } });
    let verifier = new LedgerVerifier(cell.trust);
    const counted = cell.messages.map((message) => {
      verifier = new LedgerVerifier(cell.trust, JSON.parse(JSON.stringify(verifier.snapshot())));
      return verifier.read(message).block !== undefined;
    });
    expect(counted).toEqual([true, true, true, false, false, true]);
  });

  test.each([false, true])(
    "covers an invalid message's writer (withheld: %s)",
    async (withhold) => {
      const { gate } = eventful();
      const lines = await exportOf(gate, { withhold });
      lines.find((line) => line.invalid ?? line.invalid_hash).writer = 'custody';
      await expect(verifyExport(lines, gate.trust)).rejects.toMatchObject({ check: 'certificate' });
    },
  );

  test('is still made after a lens has dated its first block before 1970', async () => {
    const gate = new Gate();
    const payload = { ...about(gate.ask()), policy: 0, vote: 'approve' as const, reasons: [] };
    const issuedAt = '1969-12-31T23:59:59.000Z';
    gate.publish(
      'lens-swarm',
      gate.seal('lens-swarm', [{ type: 'lens.voted', payload }], { issuedAt }),
    );
    gate.wait(1000);
    expect(await auditOf(gate)).toMatchObject({ result: 'clean', notices: { count: 1 } });
  });

  test('is not made of a ledger whose checkpoint is false', async () => {
    const cell = new TestCell();
    cell.publish('capture', Uint8Array.of(1));
    seal(cell);
    cell.messages[1]!.bytes = Uint8Array.of(2);
    await expect(exportOf(cell)).rejects.toMatchObject({
      check: 'certificate',
      place: { sequence: 3, writer: 'signer-aegis' },
    });
  });
});

describe('a dossier', () => {
  test('tells the whole story of its release, and shows no other request', async () => {
    const { gate, asked } = eventfulCell();
    const { requests } = gate.events('requests.received').find(({ agent }) => agent === 'sre')!;
    const id = statementId(gate.trust.cell, 'sre', requestHash(requests[0] as string));
    gate.send('admin', {
      kind: 'statement',
      type: 'ruling',
      against: { type: 'statement', id },
      text: 'Fine.',
      decision: 'overturned',
    });
    gate.wait(1000);
    const { values, lines, othersShown } = await dossierOf(gate, asked.release);
    const { steps, outcome } = await verifyDossier(values, gate.trust);
    expect(outcome).toBe('permitted');
    expect(steps.filter(({ erasure }) => !erasure).map(({ type }) => type)).toEqual(
      'release lens.voted lens.voted lens.voted vote quorum.tallied release.attested release.permitted lease.granted record report statement permit.redeemed statement'.split(
        ' ',
      ),
    );
    expect(steps.filter(({ erasure }) => erasure).map(({ type }) => type)).toEqual([
      'release',
      'release.attested',
      'release.permitted',
    ]);
    expect(lines.join('')).not.toMatch(/business|aegis\/services/);
    expect(othersShown).toBe(0);
  });

  test("leaves out a vote that shares an envelope with its signer's other business, unless asked", async () => {
    const cell = new TestCell();
    const asked = cell.ask({ resource: 'prod/web' });
    const other: Request = releaseRequest({ params: { note: 'business of admin' } });
    cell.send('admin', cell.ballot(asked), other);
    cell.send('other', {
      kind: 'report',
      release: asked.release,
      status: 'done',
      detail: 'business of other',
    });
    seal(cell);
    const careful = await dossierOf(cell, asked.release);
    expect(careful.lines.join('')).not.toContain('business');
    expect(await verifyDossier(careful.values, cell.trust)).toMatchObject({
      leftOut: 1,
      outcome: 'none',
    });
    const whole = await dossierOf(cell, asked.release, { wholeEnvelopes: true });
    expect((await verifyDossier(whole.values, cell.trust)).steps.map(({ type }) => type)).toEqual([
      'release',
      'vote',
    ]);
  });

  test("shows none of the requester's other business, unless asked", async () => {
    const cell = new TestCell();
    const other = () => releaseRequest({ params: { note: 'other business' } });
    const [asked] = cell.send('demo', releaseRequest(), other());
    const { release } = asked!;
    seal(cell);
    await expect(dossierOf(cell, release)).rejects.toMatchObject({ code: 'shared_envelope' });
    cell.grant(asked!);
    cell.send('demo', { kind: 'report', release, status: 'done' }, other());
    seal(cell);
    const careful = await dossierOf(cell, release);
    expect(careful.lines.join('')).not.toContain('business');
    expect(await verifyDossier(careful.values, cell.trust)).toMatchObject({
      leftOut: 1,
      outcome: 'permitted',
    });
    const whole = await dossierOf(cell, release, { wholeEnvelopes: true });
    expect(whole.othersShown).toBe(2);
    expect((await verifyDossier(whole.values, cell.trust)).steps.at(-1)?.type).toBe('report');
  });

  test("shows the verdict of a user's own lens", async () => {
    const cell = new TestCell();
    const { release, request } = cell.ask();
    const reasons = ['no ticket'];
    cell.send('tickets', { kind: 'verdict', release, request, policy: 0, vote: 'deny', reasons });
    seal(cell);
    const { steps } = await verifyDossier((await dossierOf(cell, release)).values, cell.trust);
    expect(steps.at(-1)).toMatchObject({ type: 'verdict', by: 'tickets', detail: { reasons } });
  });

  test('is compared with a held checkpoint of its own size', async () => {
    const cell = new TestCell();
    const { release } = cell.ask();
    const checkpoint = checkpointOf(cell);
    seal(cell);
    cell.ask();
    seal(cell);
    await expect(
      verifyDossier((await dossierOf(cell, release)).values, cell.trust, { checkpoint }),
    ).rejects.toThrow('--to 2');
    const { values } = await dossierOf(cell, release, { to: { sequence: 2 } });
    expect(await verifyDossier(values, cell.trust, { checkpoint })).toMatchObject({ events: 1 });
    await expect(dossierOf(cell, '0'.repeat(32))).rejects.toMatchObject({
      code: 'unknown_release',
    });
  });
});
