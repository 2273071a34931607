import { TestCell, type ReleaseFields } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import { TestService } from '../../../libs/ledger/testing/index.ts';
import { RiskLens } from './risk-lens.ts';

function startLens(risk: object = {}) {
  const cell = new TestCell({ risk });
  const lens = new TestService(
    cell,
    { name: 'lens-risk' },
    ({ cell, parts }) => new RiskLens(cell, parts.store),
  );
  const screen = (fields?: ReleaseFields) => {
    const asked = cell.ask(fields);
    lens.run();
    const { vote, reasons, raise } = cell.events('lens.voted').at(-1)!;
    return { asked, vote, raise, signals: reasons.map((reason) => reason.split(':')[0]) };
  };
  return { cell, screen };
}

const deleting = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ delete: `dev/web/${index}` }));

test("novelty is an action or an area that the requester's permits have not seen", () => {
  const { cell, screen } = startLens();
  const first = screen();
  cell.grant(first.asked);
  cell.refuse(screen({ action: 'destroy' }).asked);
  expect(first.signals).toEqual([]);
  expect(screen({ resource: 'dev/db' }).signals).toEqual([]);
  expect(screen({ action: 'destroy' }).signals).toEqual(['novelty']);
  expect(screen({ resource: 'prod/web' }).signals).toEqual(['novelty']);
  expect(screen({ as: 'other', action: 'destroy' }).signals).toEqual([]);
});

test("a burst is one requester's, and passes after ten seconds", () => {
  const { cell, screen } = startLens({ burst: 3 });
  screen();
  cell.clock.advance(9000);
  expect([screen().signals, screen().signals, screen({ as: 'other' }).signals]).toEqual([
    [],
    ['burst'],
    [],
  ]);
  cell.clock.advance(10_000);
  expect(screen().signals).toEqual([]);
});

test('reach counts changed resources; enough signals together raise, and none denies', () => {
  const { cell, screen } = startLens({ reach: 3 });
  cell.grant(screen().asked);
  expect(screen({ changes: deleting(2) }).signals).toEqual([]);
  expect(screen({ changes: deleting(3) })).toMatchObject({ signals: ['reach'], raise: undefined });
  expect(screen({ action: 'destroy', changes: deleting(3) })).toMatchObject({
    signals: ['novelty', 'reach'],
    raise: true,
    vote: 'approve',
  });
});
