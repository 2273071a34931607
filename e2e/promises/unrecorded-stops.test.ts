import { SHELVED } from '@aegis/ledger';
import { expect, test } from 'vitest';
import { settle } from '../../libs/ledger/testing/index.ts';
import { Gate } from './testing/gate.ts';

const NAMES = ['signer-aegis', 'custody'];
const order = (gate, request) => Buffer.from(JSON.stringify(gate.envelope('sre', [request])));
const freeze = (scope) => ({ kind: 'freeze', scope, nonce: 'once' });

test.each(NAMES)('%s says that it is frozen before the ledger does', (name) => {
  const gate = new Gate();
  gate.run();
  const { decider, runtime } = gate.service(name);
  expect(runtime.health().frozen).toBe(false);
  void decider.takeStop(order(gate, freeze({})));
  expect([gate.view.controls.freezes.size, runtime.health().frozen]).toEqual([0, true]);

  gate.wait(1000);
  gate.operate({ type: 'unfreeze', ids: [...gate.view.controls.freezes.keys()] });
  expect(runtime.health().frozen).toBe(false);
});

test('custody grants no lease under a freeze that the AEGIS-key signer has missed', async () => {
  const gate = new Gate();
  gate.run();
  await gate.service('custody').decider.takeStop(order(gate, freeze({ agent: 'demo' })));
  const [frozen, free] = ['demo', 'other'].map((as) => gate.ask({ as, credential: 'demo-token' }));
  gate.run();
  expect(gate.outcome(frozen)).toBe('permitted');
  expect(gate.events('lease.granted')).toMatchObject([{ release: free.release }]);
  expect(gate.events('lease.refused')).toMatchObject([
    { release: frozen.release, reason: 'frozen by sre' },
  ]);
});

test('a revocation that came by relay outlasts a restore from before its author was an operator', async () => {
  const gate = new Gate();
  const shelves = NAMES.map((name) => gate.service(name).runtime.parts.shelf);
  gate.run();
  const copied = gate.messages.length;
  gate.askToChange(gate.identity('operators', 'newcomer'));
  gate.run();
  const target = { type: 'agent', id: 'other' };
  const envelope = gate.envelope('newcomer', [{ kind: 'revoke', target }]);
  await gate.service('custody').decider.takeStop(Buffer.from(JSON.stringify(envelope)));
  gate.wait(1000);
  expect(gate.view.controls.revoked(target)).toBeDefined();

  gate.messages.length = copied;
  for (const shelf of shelves) shelf.set(SHELVED.restore, { id: 'a'.repeat(32), lost_through: 99 });
  const restarted = NAMES.map((name, index) => gate.start(name, { shelf: shelves[index] }));
  gate.clock.advance(1000);
  settle(gate, restarted);
  for (const { runtime } of restarted) expect(runtime.cell.controls.revoked(target)).toBeDefined();
});
