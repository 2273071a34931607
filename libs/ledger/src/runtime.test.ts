import { BOUNDS, LedgerDamage } from '@aegis/protocol';
import { TestCell } from '@aegis/protocol/testing';
import { expect, test, vi } from 'vitest';
import { Scribe, tempDir, TestService, type ServiceSetup } from '../testing/index.ts';
import { DiskStore } from './index.ts';

function startScribe(notes: string[], setup: Partial<ServiceSetup> = {}, cell = new TestCell()) {
  const service = new TestService(cell, { name: 'custody', ...setup }, () => new Scribe(notes));
  return {
    cell,
    service,
    runtime: service.runtime,
    written: () => cell.events('lease.refused').map(({ reason }) => reason),
  };
}

test('drafts that do not fit in one block go in the next, in order', () => {
  const notes = [...'abcde'].map((letter) => letter.repeat(BOUNDS.blockEventBytes * 0.4));
  const { cell, service, written } = startScribe(notes);
  service.run();
  expect(written()).toEqual(notes);
  expect(cell.messages).toHaveLength(4);
  for (const { bytes } of cell.messages) expect(bytes.length).toBeLessThan(BOUNDS.messageBytes);
});

test('a block names how far its writer had read', () => {
  const { cell, service } = startScribe(['note']);
  cell.ask();
  const heads = cell.auditor.read().chains.heads();
  service.run();
  expect(cell.block(3).certificate.block.read).toEqual({ sequence: 2, heads });
});

test('nothing more is decided until an append has been read back', () => {
  const { service, runtime } = startScribe(['note']);
  const decide = vi.spyOn(service.decider, 'decide');
  service.step();
  runtime.wake();
  service.clock.runDue();
  expect(decide).toHaveBeenCalledOnce();
});

test('a stray on its own subject delays a writer and loses nothing', () => {
  const { cell, service, written } = startScribe(['note']);
  service.read();
  cell.publish('custody', Buffer.from('stray'));
  service.clock.runDue();
  expect(written()).toEqual([]);
  service.run();
  expect(written()).toEqual(['note']);
});

test('it decides, and is ready, only while it has seen the head lately', () => {
  const { cell, service, runtime, written } = startScribe(['note']);
  expect(runtime.health().ready).toBe(false);
  service.read();
  expect(runtime.health().ready).toBe(true);
  cell.clock.advance(5000);
  service.clock.runDue();
  expect([runtime.health().ready, written()]).toEqual([false, []]);
  service.run();
  expect(written()).toEqual(['note']);
});

test('an append that keeps failing is sent again unchanged, and shows in its health', async () => {
  const { cell, service, runtime, written } = startScribe(['note']);
  const append = vi
    .spyOn(runtime.parts.ledger, 'append')
    .mockRejectedValueOnce(new Error('no space'));
  const offer = vi.spyOn(runtime.parts.ledger, 'offer').mockReturnValue();
  service.step();
  cell.clock.advance(250);
  service.step();
  await Promise.resolve();
  cell.clock.advance(5001);
  service.read();
  expect(runtime.health()).toMatchObject({
    ready: false,
    reason: 'it cannot write to the ledger: no space',
  });
  service.run();
  expect(append.mock.calls).toEqual([offer.mock.calls[0], offer.mock.calls[0]]);
  expect([runtime.health().ready, written()]).toEqual([true, ['note']]);
});

test('its time does not fall with the clock, nor below its last block after a restart', () => {
  const { cell, service, runtime } = startScribe(['note']);
  service.run();
  const writtenMs = cell.clock.nowMs();
  cell.clock.advance(1000);
  expect(runtime.nowMs()).toBe(writtenMs + 1000);
  cell.clock.setBack(60_000);
  expect(runtime.nowMs()).toBe(writtenMs + 1000);

  const restarted = startScribe([], {}, cell);
  restarted.service.run();
  expect(restarted.runtime.nowMs()).toBe(writtenMs);
});

test("it refuses to run with a key that is not the service's", () => {
  const { service, written } = startScribe(['note'], { key: new TestCell().key('custody') });
  expect(() => service.run()).toThrow(/names a key for custody that this service does not have/);
  expect(written()).toEqual([]);
});

test('after damage it writes nothing and saves nothing', async () => {
  const onFailure = vi.fn();
  const { cell, service, runtime } = startScribe(['note'], { onFailure });
  const snapshot = vi.spyOn(runtime.parts.store, 'snapshot');
  cell.publish('capture', cell.seal('capture', [...service.decider.decide()], { count: 7 }));
  service.read();
  cell.clock.advance(10_000);
  service.run();
  await runtime.stop();
  expect(onFailure.mock.calls).toEqual([[expect.any(LedgerDamage)]]);
  expect(snapshot).not.toHaveBeenCalled();
  expect(cell.messages).toHaveLength(2);
});

test('a past block that has been tampered with stops it', async () => {
  const onFailure = vi.fn();
  const { cell, service, runtime } = startScribe(['note'], { onFailure });
  service.run();
  expect((await runtime.readBlock(2)).events).toHaveLength(1);
  cell.messages[1].bytes = Buffer.from(
    Buffer.from(cell.messages[1].bytes).toString().replace('"note"', '"mote"'),
  );
  await expect(runtime.readBlock(2)).rejects.toThrow(/damaged at message 2/);
  expect(onFailure).toHaveBeenCalledOnce();
});

test('it snapshots as it runs, so a crash resumes from there', async () => {
  const dir = tempDir();
  const store = new DiskStore(dir);
  const snapshot = vi.spyOn(store, 'snapshot');
  const { cell, service } = startScribe([], { store });
  const { release } = cell.ask();
  service.run();
  cell.clock.advance(2000);
  service.run();
  await vi.waitFor(() => expect(snapshot).toHaveResolved());
  await store.close();

  const { runtime } = startScribe([], { store: new DiskStore(dir) }, cell);
  expect([runtime.sequence, ...runtime.cell.open.keys()]).toEqual([2, release]);
  await runtime.stop();
});
