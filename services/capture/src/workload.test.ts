import { BOUNDS } from '@aegis/protocol';
import { releaseRequest, TestCell } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import { Workload } from './workload.ts';

const overloaded = expect.objectContaining({
  body: expect.objectContaining({ code: 'overloaded', retry_after_ms: 250 }),
});

test("one agent's backlog turns away that agent alone, until a release ends or needs only a person", () => {
  const cell = new TestCell();
  const workload = new Workload(cell.view);
  const admit =
    (agent: string, queued = 0) =>
    () => {
      cell.auditor.read();
      workload.admit(agent, queued);
    };
  const [first, second] = cell.send(
    'demo',
    ...Array.from({ length: BOUNDS.inFlightPerAgent }, () =>
      releaseRequest({ resource: 'prod/web' }),
    ),
  );
  expect(admit('demo')).toThrow(overloaded);
  expect(admit('other')).not.toThrow();
  expect(admit('other', BOUNDS.inFlight - BOUNDS.inFlightPerAgent)).toThrow(overloaded);

  cell.lensesApprove(first);
  expect(admit('demo')).not.toThrow();
  cell.vote('admin', first);
  expect(admit('demo')).toThrow(overloaded);
  cell.refuse(second);
  expect(admit('demo')).not.toThrow();
});
