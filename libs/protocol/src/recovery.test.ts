import { expect, test } from 'vitest';
import { TestCell } from '../testing/index.ts';
import { recoveryFor } from './index.ts';

test('a recovery is refused if its policy would not fit in a block', () => {
  const cell = new TestCell();
  const recover = (padding) =>
    recoveryFor(
      cell.view,
      {
        id: 'a'.repeat(32),
        operator: 'admin',
        key: cell.key('new').publicKey,
        policy: `${cell.view.state.configuration.policySource}\n# ${'x'.repeat(padding)}`,
      },
      cell.clock.nowMs(),
    );
  expect(recover(1000).changes).toHaveLength(2);
  expect(String(recover(1 << 20))).toContain('the policy is too large');
});
