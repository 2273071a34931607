import { expect, test } from 'vitest';
import { TestCell } from '../testing/index.ts';
import { AgentChain, isAuthentic } from './index.ts';
import { unpackRequests } from './unpack.ts';

function eventsOf(cell, agent) {
  const chain = new AgentChain(cell.trust, agent, { from: 1, to: Infinity });
  return cell.messages.flatMap((message) =>
    chain.read(message).lines.map((line) => JSON.parse(line)),
  );
}

test("what names several agents' releases is cut down to one agent's", () => {
  const cell = new TestCell();
  const [own, other] = ['demo', 'other'].map((as) => cell.ask({ as, resource: 'prod/web' }));
  const refs = [own, other].map(({ release, request }) => `${release}:${request}`);
  const releases = [own.release, other.release];
  cell.write('lens-risk', {
    type: 'lens.voted',
    payload: { releases: refs, policy: 0, vote: 'approve', reasons: [] },
  });
  cell.send('admin', cell.ballot(other), cell.ballot(own));
  cell.write(
    'custody',
    { type: 'lease.granted', payload: { releases, expires_ms: 10 } },
    { type: 'leases.expired', payload: { through_ms: 9 } },
    { type: 'leases.expired', payload: { through_ms: 10 } },
  );

  const events = eventsOf(cell, 'demo');
  expect(events.map(({ event_type, payload }) => [event_type, payload.releases])).toEqual([
    ['requests.received', undefined],
    ['lens.voted', [refs[0]]],
    ['requests.received', undefined],
    ['lease.granted', [own.release]],
    ['leases.expired', [own.release]],
  ]);
  expect(JSON.stringify(events)).not.toContain(other.release);
  const recorded = { writer: 'capture', position: [1, 0], timeMs: cell.clock.nowMs() };
  const votes = unpackRequests(cell.trust.cell, events[2].payload, recorded);
  expect(votes.map(({ origin }) => isAuthentic(origin))).toEqual([true]);
});

test("a lens's date moves no timestamp, and an invalid message adds no event", () => {
  const cell = new TestCell();
  const { release, request } = cell.ask();
  const vote = {
    type: 'lens.voted',
    payload: { releases: [`${release}:${request}`], policy: 0, vote: 'deny', reasons: [] },
  };
  const issuedAt = '2099-01-01T00:00:00.000Z';
  const bytes = cell.seal('lens-risk', [vote], { issuedAt });
  cell.publish('lens-risk', bytes);
  cell.publish('lens-policy', bytes);
  const [asked, ...rest] = eventsOf(cell, 'demo');
  expect(rest).toMatchObject([
    { timestamp: asked.timestamp, payload: { ledger: { at: issuedAt } } },
  ]);
});
