import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoted, slackMessage } from './slack.ts';

test('no text leaves its code span, mentions or links', () => {
  const pieces = [
    '`',
    '<!here>',
    '<@U1>',
    '@channel',
    'https://a.example',
    'www.a.example',
    '<a|b>',
    '&lt;',
    '\n',
    '\u202e',
    '🙂',
    '*',
    ' ',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' }), (parts) => {
      const span = quoted(parts.join(''));
      expect(span).toMatch(/^`(?:[^`<>&@\p{C}]|&amp;|&lt;|&gt;)+`$/u);
      expect(span).not.toMatch(/:\/\/|www\./);
    }),
    { seed: 1 },
  );
});

test("a long message is split between lines, within Slack's limit", () => {
  const lines = Array.from({ length: 40 }, (_, index) => `${index}`.padEnd(500, '.'));
  const { blocks, text } = slackMessage(lines);
  expect(blocks.map((block) => block.text.text).join('\n')).toBe(text);
  expect(blocks.every((block) => block.text.text.length <= 3000 && block.text.verbatim)).toBe(true);
});
