import { releaseRequest, TestCell } from '@aegis/protocol/testing';
import { expect, test } from 'vitest';
import { TestService } from '../../../libs/ledger/testing/index.ts';
import { CortexSigner } from './cortex-signer.ts';

function startSigner() {
  const cell = new TestCell();
  const signer = new TestService(
    cell,
    { name: 'signer-cortex', follows: 'all', indexed: true },
    (runtime) => new CortexSigner(runtime),
  );
  const attestations = () => {
    signer.run();
    return cell.events('release.attested');
  };
  return { cell, attestations };
}

test('it attests once, after the quorum, for no longer than a permit signed at the deadline', () => {
  const { cell, attestations } = startSigner();
  const asked = cell.ask();
  cell.lensesApprove(asked);
  expect(attestations()).toEqual([]);
  cell.announce(asked, 'approved');
  expect(attestations()).toEqual([
    { ...asked, config: 0, expires_ms: cell.clock.nowMs() + 30_000 + 300_000 },
  ]);
});

test.each([
  ['a lens denies', 'deny', 0],
  ['a lens is silent', undefined, 0],
  ['the deadline has come', 'approve', 30_000],
])("the quorum's word is not enough when %s", (_, limits, delayMs) => {
  const { cell, attestations } = startSigner();
  const asked = cell.ask();
  cell.judge(asked, { policy: 'approve', limits, risk: 'approve' });
  cell.announce(asked, 'approved');
  cell.clock.advance(delayMs);
  expect(attestations()).toEqual([]);
});

test('it declines, once, a request that its agent did not sign', () => {
  const { cell, attestations } = startSigner();
  const { requests } = cell.envelope('demo', [releaseRequest()]);
  const [forged] = cell.record({ ...cell.envelope('demo', [releaseRequest()]), requests });
  cell.lensesApprove(forged);
  cell.announce(forged, 'approved');
  expect(attestations()).toEqual([]);
  expect(cell.events('release.declined')).toMatchObject([forged]);
});
