import { expect, test } from 'vitest';
import { html } from './markup.ts';

test('text keeps its lines and tabs, and its hidden characters are spelt as in the console', () => {
  expect(html`${'<b>\u202ea\u3164\n\tb\ufe0f'}`.text).toBe(
    '&#60;b&#62;\\u202ea\\u3164\n\tb\\ufe0f',
  );
});
