import { expect, test } from 'vitest';
import { fillBlock } from './index.ts';

const merged = (drafts) =>
  fillBlock(drafts).map(({ payload }) => JSON.parse(payload).releases?.join(''));

const signed = (type: string, ref: string, more = {}) => ({
  type,
  payload: { releases: [ref], config: 0, ...more },
});

test('only drafts that say the very same are merged', () => {
  const sealed = { type: 'checkpoint.sealed', payload: { note: '' } };
  const drafts = [
    signed('release.permitted', 'a'),
    signed('release.permitted', 'b', { config: 1 }),
    signed('release.attested', 'c'),
    signed('release.permitted', 'd'),
    sealed,
    sealed,
  ];
  expect(merged(drafts)).toEqual(['ad', 'b', 'c', undefined, undefined]);
});

test('no permit is moved ahead of a revision', () => {
  const drafts = [...'abcd'].map((ref) =>
    signed('release.permitted', ref, ref === 'b' ? { revision: 1 } : {}),
  );
  expect(merged(drafts)).toEqual(['a', 'b', 'cd']);
});

test('the events that a permit carries stay short, and lose no release', () => {
  expect(merged([...'abcdefghij'].map((ref) => signed('release.attested', ref)))).toEqual([
    'abcdefgh',
    'ij',
  ]);
});
