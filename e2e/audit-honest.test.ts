import { audit } from '@aegis/audit';
import { randomHex, sha256 } from '@aegis/evidence';
import { SHELVED } from '@aegis/ledger';
import { nameOfOperation, SERVICES, type Operation, type ServiceName } from '@aegis/protocol';
import { policyChange, type Asked } from '@aegis/protocol/testing';
import type { AuditReport } from '@aegis/verifier/export';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { settle } from '../libs/ledger/testing/index.ts';
import { Gate } from './promises/testing/gate.ts';
import { auditOf, exportOf } from './support/audit-kit.ts';
import { eventfulCell, rotate } from './support/eventful-cell.ts';

const ROTATED: ServiceName[] = [
  'signer-aegis',
  'signer-cortex',
  'quorum',
  'custody',
  'lens-policy',
];

/** Real services that read and decide at random places, so that most blocks land after what their writer had read. */
function live(dice: number[]): Gate {
  const gate = new Gate();
  const asked: Asked[] = [gate.ask()];
  let next = 0;
  const roll = (sides: number) => dice[next++ % dice.length]! % sides;
  const pick = <T>(items: readonly T[]) => items[roll(items.length)]!;
  const recent = () => pick(asked.slice(-6));
  const tether = () => pick([...gate.view.controls.tethers.keys(), undefined]);
  const operate = (operation: Operation) =>
    gate.ask({ as: 'admin', ...nameOfOperation(operation), operation });
  const stop = (request) => {
    const { cell, requests, ...signed } = gate.envelope('sre', [request]);
    const payload = { ...signed, text: requests[0], received_ms: gate.clock.nowMs() };
    const custody = gate.service('custody');
    custody.read();
    if (roll(2)) gate.write('custody', { type: 'stop.relayed', payload });
    else {
      const signer = gate.service('signer-aegis');
      signer.read();
      void signer.decider.takeStop!(
        Buffer.from(JSON.stringify(gate.envelope('sre', [request]))),
      ).catch(() => {});
    }
  };
  const ask = () => {
    const resource = `${pick(['dev', 'dev', 'prod', 'forbidden'])}/web-${roll(3)}`;
    asked.push(
      gate.ask({
        resource,
        changes: roll(2) ? [{ set: resource, document: { z: next, a: 1 } }] : undefined,
        credential: roll(3) ? 'demo-token' : undefined,
        if_revision: roll(4) ? undefined : gate.view.state.versions.revision,
        tether: tether(),
      }),
    );
  };
  const release = () => recent().release;
  const common = [
    ask,
    ask,
    ask,
    () => gate.vote('second-operator', recent(), roll(5) ? 'approve' : 'deny'),
    () => gate.send('other', gate.redemption(recent())),
    () => gate.send('demo', { kind: 'renew', release: release(), nonce: randomHex(4) }),
    () => gate.clock.advance(pick([10, 400, 1100])),
    () => gate.run(),
  ];
  const rare = [
    () => gate.cancel('demo', recent()),
    () => gate.clock.advance(pick([31_000, 70_000, 4_000_000])),
    () => gate.send('demo', { kind: 'give_back', release: release() }),
    () => gate.send('demo', { kind: 'tether', ttl_ms: 5000, nonce: randomHex(4) }),
    () => gate.send('demo', { kind: 'untether', tether: tether() ?? release() }),
    () => gate.askToChange(policyChange({ tiers: { prod: { people: roll(2) } } })),
    () =>
      stop({
        kind: 'freeze',
        scope: { prefixes: ['dev/web-0'] },
        end_leases: true,
        nonce: randomHex(4),
      }),
    () => stop({ kind: 'revoke', target: { type: 'lease', id: release() } }),
    () => operate({ type: 'unfreeze', ids: [release(), ...gate.view.controls.freezes.keys()] }),
    () => operate({ type: 'lift', ids: [release(), ...gate.view.controls.holds.keys()] }),
    () =>
      operate({
        type: 'rollback',
        revision: roll(gate.view.state.versions.revision + 1),
        since_ms: 0,
        scope: { prefixes: ['dev/web-1'] },
      }),
    // The test kit relays stops under custody's first key, so this one comes last or not at all.
    () => (gate.run(), rotate(gate, pick(ROTATED.filter((name) => name !== 'custody')))),
    () => gate.publish(pick(SERVICES), pick(gate.messages.slice(1)).bytes),
  ];
  for (let turn = 0; turn < 120; turn++) {
    pick(roll(4) ? common : rare)();
    for (let steps = roll(5); steps > 0; steps--) {
      const service = gate.service(pick(SERVICES));
      service.read(Math.max(1, service.runtime.sequence, gate.messages.length - roll(4)));
      service.clock.runDue();
    }
  }
  rotate(gate, 'custody');
  gate.run();
  gate.wait(2000);
  return gate;
}

const DICE = fc.sample(fc.array(fc.noBias(fc.nat(9999)), { minLength: 997, maxLength: 997 }), {
  seed: 4,
  numRuns: 4,
});

describe('an honest cell', () => {
  test('raises no alarm however its services interleave, whole or in ranges', async () => {
    const totals = new Map<string, number>();
    for (const dice of DICE) {
      const gate = live(dice);
      const whole = await auditOf(gate);
      expect(whole.violations.listed).toEqual([]);
      expect(whole.result).toBe('clean');
      expect(whole.coverage?.revision).toBe(gate.view.state.versions.revision);
      for (const [name, count] of Object.entries(whole.recomputed))
        totals.set(name, (totals.get(name) ?? 0) + count);

      let previous: AuditReport | undefined;
      for (const share of [0.3, 0.55, 0.8, 1]) {
        const from = { sequence: (previous?.coverage?.to ?? 0) + 1 };
        const to = { sequence: Math.max(from.sequence, Math.ceil(share * whole.coverage!.to)) };
        if (from.sequence > whole.coverage!.to) break;
        previous = await audit(gate.trust, await exportOf(gate, { from, to }), { previous });
        expect(previous).toMatchObject({
          violations: { listed: [] },
          not_recomputed: { listed: [] },
        });
        expect(previous.coverage?.start_rests_on).not.toBe('exporter');
      }
      expect(previous?.coverage?.end_digest).toBe(whole.coverage?.end_digest);
    }
    expect([...totals].filter(([, count]) => count === 0)).toEqual([
      ['cases', 0],
      ['recoveries', 0],
    ]);
  });

  test('raises none after a restore and a recovery, and mentions both', async () => {
    const gate = new Gate();
    gate.ask({ credential: 'demo-token' });
    gate.ask({ resource: 'prod/web' });
    gate.wait(1000);
    gate.clock.advance(1000);
    const order = { id: randomHex(16), operator: 'admin', key: gate.key('new key').publicKey };
    const restore = { id: randomHex(16), lost_through: 99 };
    // New processes, as after a crash, that find the orders on their shelves.
    const services = SERVICES.map((name) =>
      gate.start(name, {
        shelf: new Map<string, unknown>([
          [SHELVED.recovery, order],
          [SHELVED.restore, restore],
        ]),
      }),
    );
    settle(gate, services);
    gate.clock.advance(1000);
    settle(gate, services);

    const report = await auditOf(gate);
    expect(report).toMatchObject({ result: 'clean', recomputed: { recoveries: 2, denials: 1 } });
    expect(report.notices.listed.map(({ kind }) => kind)).toEqual(['restore', 'recovery']);
  });

  test('raises none when two operators revoke each other at once', async () => {
    const gate = new Gate();
    gate.run();
    const signer = gate.service('signer-aegis');
    const revoke = (by: string, id: string) =>
      signer.decider.takeStop!(
        Buffer.from(
          JSON.stringify(gate.envelope(by, [{ kind: 'revoke', target: { type: 'operator', id } }])),
        ),
      );
    const first = revoke('sre', 'admin');
    signer.clock.runDue();
    await gate.until(Promise.all([first, revoke('admin', 'sre')]));
    gate.wait(1000);
    expect(await auditOf(gate)).toMatchObject({
      result: 'clean',
      recomputed: { stops: 2 },
      notices: { listed: [{ kind: 'stop' }] },
    });
  });

  test('names the decision whose attachment was erased, and findings against earlier reports', async () => {
    const { gate, asked } = eventfulCell();
    const id = sha256('an earlier report');
    gate.send('sre', {
      kind: 'statement',
      type: 'challenge',
      against: { type: 'report', id },
      text: 'It missed one.',
    });
    gate.wait(1000);
    expect(await auditOf(gate)).toMatchObject({
      result: 'clean',
      not_recomputed: { listed: [{ kind: 'erased', release: asked.release }] },
      statements: [{ type: 'challenge', report: id, by: 'sre', text: 'It missed one.' }],
    });
  });
});

describe('what cannot be recomputed is no pass', () => {
  test('withheld payloads', async () => {
    const { gate } = eventfulCell();
    const report = await audit(gate.trust, await exportOf(gate, { withhold: true }));
    expect(report).toMatchObject({
      result: 'incomplete',
      violations: { count: 0 },
      recomputed: { permits: 0 },
    });
    expect(report.not_recomputed.listed.map(({ message }) => message)).toContain(
      'release.permitted: its inputs are withheld',
    );
  });

  test('a decision made too long before it was recorded', async () => {
    const gate = new Gate();
    gate.ask();
    const lens = gate.service('lens-policy');
    lens.read();
    for (let count = 0; count < 3; count++) gate.ask();
    lens.clock.runDue();
    gate.wait(1000);
    expect((await auditOf(gate)).result).toBe('clean');
    const report = await auditOf(gate, { lookaheadBytes: 100 });
    expect(report.result).toBe('incomplete');
    expect(report.not_recomputed.listed[0]).toMatchObject({
      kind: 'too_late',
      writer: 'lens-policy',
    });
  });
});
