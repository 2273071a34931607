import { policyChange, TestCell } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import { TestService } from '../../../libs/ledger/testing/index.ts';
import { PolicyLens } from './policy-lens.ts';

test('it votes once under each policy, naming the rule or the refusal', () => {
  const cell = new TestCell();
  const lens = new TestService(cell, { name: 'lens-policy' }, ({ cell }) => new PolicyLens(cell));
  const asked = cell.ask();
  lens.run();
  cell.change(cell.identity('agents', 'third'));
  lens.run();
  cell.change(policyChange({ rules: [{ name: 'stop', resources: 'dev/**', deny: 'not now' }] }));
  lens.run();
  expect(cell.events('lens.voted')).toEqual([
    { ...asked, policy: 0, vote: 'approve', reasons: ['rule dev'] },
    { ...asked, policy: 2, vote: 'deny', reasons: [expect.stringContaining('not now')] },
  ]);
});
