import { join } from 'node:path';
import { canonicalJson } from '@aegis/evidence';
import { DiskStore } from '@aegis/ledger';
import { SERVICES, STATE_WRITERS, stateHash, type Cell } from '@aegis/protocol';
import { policyChange, releaseRequest, TestReader } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import { Gate, type GateService } from './testing/gate.ts';

const limits = [{ name: 'rate', resources: ['dev/**', 'prod/**'], max: 4, window: '1h' }];

/** A ledger with something of everything, and the state hash at each revision as it was lived. */
function eventfulCell() {
  const gate = new Gate({ limits, risk: { burst: 3, raise_at: 1 } });
  const hashes = [hashOf(gate.view)];
  const run = () => {
    gate.run();
    hashes[gate.view.state.versions.revision] = hashOf(gate.view);
  };
  const document = JSON.parse('{"__proto__":{"toJSON":1},"ratio":0.1}');
  const envelope = gate.envelope('demo', [
    releaseRequest({ changes: [{ set: 'dev/web', document }] }),
  ]);
  const [first] = gate.record(envelope);
  const waiting = gate.ask({ resource: 'prod/web', credential: 'demo-token' });
  const doomed = gate.ask({ resource: 'prod/db' });
  run();
  gate.record(envelope, gate.envelope('other', [gate.redemption(first)]));
  gate.askToChange(policyChange({ limits }), gate.identity('agents', 'third'));
  run();
  gate.publish('quorum', Buffer.from('a stray'));
  gate.vote('sre', waiting);
  gate.cancel('demo', doomed);
  gate.ask({
    as: 'third',
    resource: 'dev',
    changes: [{ delete: 'dev/web' }, { set: 'dev/db', document: null }],
  });
  run();
  gate.send('demo', releaseRequest({ action: 'novel', resource: 'prod/web' }), releaseRequest());
  run();
  // Denied only because of what the waiting release has reserved.
  gate.ask();
  run();
  gate.wait(61_000);
  return { gate, hashes };
}

const hashOf = (cell: Cell) => stateHash(Object.fromEntries(cell.state.entries()));

function standing({ runtime: { cell }, decider }: GateService, nowMs: number) {
  return {
    hash: hashOf(cell),
    versions: cell.state.versions,
    open: JSON.parse(JSON.stringify([...cell.open.values()])),
    decisions: [...decider.decide(nowMs)].map((draft) => canonicalJson(draft)).sort(),
  };
}

test('the ledger alone rebuilds every revision', () => {
  const { gate, hashes } = eventfulCell();
  const { revisions } = new TestReader(gate, { follows: STATE_WRITERS }).cell.past;
  const rebuilt = hashes.map((_, revision) => {
    const versions = [...revisions.names()].map((name) => [
      name,
      revisions.versionAt(name, revision)?.document,
    ]);
    return stateHash(Object.fromEntries(versions));
  });
  expect(new Set(hashes).size).toBe(4);
  expect(rebuilt).toEqual(hashes);
});

test('readers with and without the index agree', () => {
  const { gate } = eventfulCell();
  const summary = ({ state, open }: Cell, prefix: string) => [
    [...state.entries()].filter(([name]) => name.startsWith(prefix)),
    state.versions,
    [...open.keys()],
  ];
  expect(gate.events('release.repeated')).toHaveLength(1);
  expect(gate.view.open.size).toBe(1);
  for (const name of SERVICES) {
    const { cell, service } = gate.service(name).runtime;
    // Without the index, a reader keeps only the configuration.
    const [state, versions, open] = summary(gate.view, cell.index ? '' : 'aegis/');
    expect(summary(cell, '')).toEqual([state, versions, service.bystander ? [] : open]);
  }
});

test('services rebuilt from the ledger alone find nothing left to do', () => {
  const { gate } = eventfulCell();
  const { length } = gate.messages;
  for (const name of SERVICES) gate.start(name).run();
  expect(gate.messages).toHaveLength(length);
});

test.each(SERVICES)(
  '%s, restarted from its snapshot after every message, stands and decides as if it had run on',
  async (name) => {
    const { gate } = eventfulCell();
    const startMs = Date.parse(gate.trust.created_at);
    const restart = () => gate.start(name, { store: new DiskStore(join(gate.dir, 'index')) });
    const steady = gate.start(name);
    let restarted = restart();
    let decisions = 0;
    for (const { sequence } of gate.messages) {
      steady.read(sequence);
      if (steady.runtime.sequence < sequence) continue;
      restarted.read(sequence);
      await restarted.runtime.stop();
      restarted = restart();
      const expected = standing(steady, startMs);
      expect(restarted.runtime.sequence).toBe(sequence);
      expect(standing(restarted, startMs)).toEqual(expected);
      decisions += expected.decisions.length;
    }
    await restarted.runtime.stop();
    // These act only on what callers bring, or on their silence.
    expect(decisions > 0).toBe(!['capture', 'rollback', 'history', 'tether'].includes(name));
  },
);
