import type { StateRow } from '@aegis/verifier/export';
import { expect, it } from 'vitest';
import { ScratchStore } from './scratch-store.ts';

async function fill(store: ScratchStore, from: number, to: number): Promise<void> {
  const rows = store.archive<object>('rows');
  for (let index = from; index < to; index++) {
    rows.set(String(index), { z: index, a: undefined });
    if (index % 7 === 0)
      rows.set(String(index >> 1), { ...rows.get(String(index >> 1)), again: true });
    await store.spill();
  }
}

it('reaches one hash whether or not its state was carried over on the way, past what memory holds', async () => {
  const [first, second] = [new ScratchStore(), new ScratchStore()];
  const carried: StateRow[] = [];
  first.onArchived = (row) => carried.push(row);
  await fill(first, 0, 45_000);
  for (const row of [...carried, ...first.tableRows()]) second.load(row);
  expect(second.hash()).toBe(first.hash());
  await fill(first, 45_000, 46_000);
  expect(second.hash()).not.toBe(first.hash());
  await fill(second, 45_000, 46_000);
  expect(second.hash()).toBe(first.hash());
  expect(first.archive('rows').get('3')).toEqual({ z: 3, again: true });
  await Promise.all([first.close(), second.close()]);
});
