import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { toMillionths } from './amount.ts';
import { changedName, formatAmount, isUnder, parseDuration, resourceNameProblem } from './index.ts';

describe('amounts', () => {
  it.each([
    [0, '0'],
    [8.13, '8.13'],
    [100, '100'],
    [1e-7, '0.000001'],
    [5e-324, '0.000001'],
    [1.0000011, '1.000002'],
    [1e21, '1000000000000000000000'],
  ])('rounds %d up to %s', (amount, text) => {
    expect(formatAmount(toMillionths(amount))).toBe(text);
  });

  it('keeps every number of cents exact', () => {
    fc.assert(
      fc.property(fc.nat(), (cents) => toMillionths(cents / 100) === BigInt(cents) * 10_000n),
      { seed: 1, numRuns: 2000 },
    );
  });

  it('writes a negative amount', () => {
    expect(formatAmount(-500_000n)).toBe('-0.5');
  });
});

describe('durations', () => {
  it.each([
    ['500ms', 500],
    ['30s', 30_000],
    ['5m', 300_000],
    ['1h30m', 5_400_000],
    ['7d', 604_800_000],
    ['1m5ms', 60_005],
  ])('reads %s', (text, ms) => {
    expect(parseDuration(text)).toBe(ms);
  });

  it.each(['', '30', 's', '-1s', '1.5h', '5M', '1s1h', '1 h', '1s\n', `${'9'.repeat(20)}d`])(
    'refuses %j',
    (text) => {
      expect(parseDuration(text)).toBeUndefined();
    },
  );
});

describe('resource names', () => {
  it.each(['dev', 'dev/a b/.env/...', 'dév/日本/😀', 'a'.repeat(512), 'é'.repeat(256)])(
    'accepts a good name (%#)',
    (name) => {
      expect(resourceNameProblem(name)).toBeUndefined();
    },
  );

  it.each([
    ['', 'cannot be empty'],
    ['/a', 'empty segment'],
    ['a/', 'empty segment'],
    ['a//b', 'empty segment'],
    ['./a', '"."'],
    ['a/..', '".."'],
    ['a\n', 'U+000A'],
    ['a\x7f', 'U+007F'],
    ['a\u202eb', 'U+202E'],
    ['a\u200b', 'U+200B'],
    ['a\u2028', 'U+2028'],
    ['a\ud800', 'U+D800'],
    ['a'.repeat(513), '512 bytes'],
    ['é'.repeat(257), '512 bytes'],
  ])('names the fault in a bad one (%#)', (name, cause) => {
    expect(resourceNameProblem(name)).toContain(cause);
  });

  it('matches a prefix by whole segments', () => {
    expect(['dev', 'dev/a', 'devil', 'de'].filter((name) => isUnder(name, 'dev'))).toEqual([
      'dev',
      'dev/a',
    ]);
  });

  it('reads the name of a change', () => {
    expect([{ set: 'a', document: null }, { delete: 'b' }].map(changedName)).toEqual(['a', 'b']);
  });
});
