import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compileResourcePattern, compileWildcard } from './patterns.ts';
import { ResourceIndex } from './resource-index.ts';

const text = (letters, minLength) =>
  fc.string({ unit: fc.constantFrom(...letters), minLength, maxLength: 6 });
const path = (...segments) =>
  fc
    .array(fc.constantFrom(...segments), { minLength: 1, maxLength: 5 })
    .map((parts) => parts.join('/'));
const asRegExp = (pattern) =>
  new RegExp(
    `^${pattern
      .split('/')
      .map((part) => (part === '**' ? '(/[^/]+)*' : `/${part.replaceAll('*', '[^/]*')}`))
      .join('')}$`,
  );

it('matches wildcards as a regular expression would', () => {
  fc.assert(
    fc.property(text('ab*', 1), text('ab', 0), (pattern, name) => {
      expect(compileWildcard(pattern)(name)).toBe(
        new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name),
      );
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it('finds through the index what a scan with regular expressions finds, in order', () => {
  const entries = fc.array(
    fc.array(path('a', 'b', 'a*', '*', '**'), { minLength: 1, maxLength: 2 }),
  );
  fc.assert(
    fc.property(entries, fc.array(path('a', 'b', 'ab')), (patternLists, names) => {
      const index = new ResourceIndex(
        patternLists.map((patterns) => ({
          patterns,
          resources: patterns.map(compileResourcePattern),
        })),
      );
      for (const name of names) {
        expect(index.matching(name, () => true).map(({ patterns }) => patterns)).toEqual(
          patternLists.filter((patterns) =>
            patterns.some((pattern) => asRegExp(pattern).test(`/${name}`)),
          ),
        );
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('finishes on patterns that make a backtracking matcher explode', () => {
  expect(compileWildcard(`${'*a'.repeat(100)}*b*`)('a'.repeat(500))).toBe(false);
  expect(compileResourcePattern(`${'**/a/'.repeat(100)}b`).matches(Array(256).fill('a'))).toBe(
    false,
  );
});
