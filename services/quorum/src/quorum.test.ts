import { LENS_SERVICES } from '@aegis/protocol';
import { TestCell } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import { TestService } from '../../../libs/ledger/testing/index.ts';
import { Quorum } from './quorum.ts';

test('it is silent while votes are missing, and announces each result once', () => {
  const cell = new TestCell();
  const quorum = new TestService(
    cell,
    { name: 'quorum', follows: LENS_SERVICES },
    ({ cell }) => new Quorum(cell),
  );
  const results = () => {
    quorum.run();
    return cell.events('quorum.tallied').map(({ result }) => result);
  };
  const asked = cell.ask({ resource: 'prod/web' });
  cell.lensesApprove(asked);
  expect(results()).toEqual([]);
  cell.vote('admin', asked);
  expect(results()).toEqual(['approved']);
  cell.vote('sre', asked);
  expect(results()).toEqual(['approved']);
  cell.vote('second-operator', asked, 'deny');
  expect(results()).toEqual(['approved', 'denied']);
});
