import fc from 'fast-check';
import { expect, it } from 'vitest';
import { diffLines } from './line-diff.ts';

const text = (before: string, after: string) =>
  diffLines([...before], [...after])
    .map(({ sign, text }) => sign + text)
    .join('');

it('shows changed lines with three around them', () => {
  expect(text('abcdefghijklmno', 'abcdeXghijklmnoP')).toBe('… c d e-f+X g h i… m n o+P');
});

it('hides no line that only one side has', () => {
  const lines = fc.array(fc.constantFrom(...'abcd'), { maxLength: 30 });
  const property = fc.property(lines, lines, (before, after) => {
    const diff = diffLines(before, after);
    const of = (wanted: string) => diff.flatMap(({ sign, text }) => (sign === wanted ? text : []));
    expect([...before, ...of('+')].sort()).toEqual([...after, ...of('-')].sort());
    expect(of('+').length + of('-').length === 0).toBe(before.join() === after.join());
  });
  fc.assert(property, { seed: 1 });
});

it('gives up aligning, and loses nothing, when both sides are long', () => {
  const side = (mark: string) => Array.from({ length: 50_000 }, (_, index) => `${mark}${index}`);
  expect(diffLines(side('a'), side('b'))).toHaveLength(100_000);
});
