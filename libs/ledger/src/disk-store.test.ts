import { Series } from '@aegis/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tempDir } from '../testing/index.ts';
import { DiskStore } from './index.ts';

function openStore(dir: string) {
  const store = new DiskStore(dir);
  return { dir, store, table: store.table('table'), archive: store.archive('archive') };
}

async function reopen({ dir, store }: ReturnType<typeof openStore>) {
  await store.close();
  return openStore(dir);
}

test('a table comes back as the map it was at the last snapshot, in order', async () => {
  const key = fc.constantFrom('a', 'b', 'c', 'd', '', '__proto__');
  const act = fc.oneof(
    { arbitrary: fc.tuple(fc.constantFrom('set', 'set', 'delete'), key), weight: 4 },
    fc.tuple(fc.constantFrom('snapshot', 'snapshot', 'crash')),
  );
  let disk = openStore(tempDir());
  let [model, saved] = [new Map(), new Map()];
  for (const [index, [verb, name]] of fc.sample(act, { seed: 8, numRuns: 400 }).entries()) {
    if (verb === 'snapshot') {
      await disk.store.snapshot();
      saved = new Map(model);
    } else if (verb === 'crash') {
      disk = await reopen(disk);
      model = new Map(saved);
    } else for (const map of [model, disk.table]) map[verb](name, index);
    expect([...disk.table.entries()]).toEqual([...model]);
  }
  await disk.store.close();
});

test('a snapshot holds one moment of every part, whatever changes while it is written', async () => {
  let disk = openStore(tempDir());
  const row = { count: 1 };
  disk.table.set('row', row);
  disk.archive.set('row', row);
  disk.archive.set('early', 1);
  const writing = disk.store.snapshot();
  row.count = 2;
  disk.table.set('row', row);
  disk.archive.set('row', row);
  disk.archive.set('late', 1);
  expect(disk.archive.get('early')).toBe(1);
  await writing;
  expect(disk.archive.get('row')).toEqual({ count: 2 });

  disk = await reopen(disk);
  expect([disk.table.get('row'), disk.archive.get('row'), disk.archive.get('late')]).toEqual([
    { count: 1 },
    { count: 1 },
    undefined,
  ]);
  await disk.store.close();
});

test('keys and documents come back exactly, whatever they are called', async () => {
  const text = '{"__proto__":{"a":0.1},"constructor":null,"toJSON":"😀"}';
  // The longest key in use: a name, a resource's first segment and an action.
  const keys = [
    '__proto__',
    'constructor',
    `${'a'.repeat(128)}/${'b'.repeat(512)}/${'語'.repeat(256)}`,
  ];
  let disk = openStore(tempDir());
  for (const key of keys)
    for (const part of [disk.table, disk.archive]) part.set(key, JSON.parse(text));
  await disk.store.snapshot();
  disk = await reopen(disk);
  for (const key of keys)
    for (const part of [disk.table, disk.archive]) expect(JSON.stringify(part.get(key))).toBe(text);
  await disk.store.close();
});

test('a series keeps its rows, and changes to old ones, across snapshots', async () => {
  let disk = openStore(tempDir());
  const model: number[] = [];
  for (const count of [5, 70, 1]) {
    const series = new Series<number>(disk.store, 'series');
    for (let turn = 0; turn < count; turn++) {
      expect(series.push(model.length)).toBe(model.push(model.length) - 1);
      series.set(turn >> 1, (model[turn >> 1] = -model.length));
    }
    await disk.store.snapshot();
    series.push(NaN);
    disk = await reopen(disk);
  }
  const series = new Series<number>(disk.store, 'series');
  expect(Array.from({ length: series.length + 1 }, (_, index) => series.at(index))).toEqual([
    ...model,
    undefined,
  ]);
  await disk.store.close();
});

test('an archive finds a row that it lacked when first asked', async () => {
  const { store, archive } = openStore(tempDir());
  expect(archive.get('late')).toBeUndefined();
  archive.set('late', 1);
  await store.snapshot();
  expect(archive.get('late')).toBe(1);
  await store.close();
});
