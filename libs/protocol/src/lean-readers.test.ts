import { canonicalJson, releaseId, requestHash } from '@aegis/evidence';
import { expect, test } from 'vitest';
import { policyChange, releaseRequest, TestCell, TestReader } from '../testing/index.ts';

const changes = [{ set: 'dev/web', document: 1 }];

test('a bystander passes over plain releases, and still follows revisions, configuration and tethers', () => {
  const cell = new TestCell();
  const bystander = new TestReader(cell, { indexed: false, bystander: true });
  const plain = cell.ask();
  expect(bystander.cell.open.size).toBe(0);
  cell.grant(plain);
  cell.grant(cell.ask({ changes }));
  cell.send('demo', { kind: 'tether', ttl_ms: 1000 });

  const request = releaseRequest({ changes });
  const escaped = canonicalJson(request).replace('changes', 'ch\\u0061nges');
  cell.record(cell.envelope('demo', [], { requests: [escaped] }));
  cell.grant({
    release: releaseId(cell.trust.cell, 'demo', request.idempotency_key),
    request: requestHash(escaped),
  });
  cell.change(policyChange(`${cell.view.state.configuration.policySource}\n# edited`));

  expect(bystander.cell.state.versions).toEqual({ revision: 3, config: 3, policy: 3 });
  expect([bystander.cell.controls.tethers.size, bystander.cell.open.size]).toEqual([1, 0]);
});

test('an index of revisions keeps only the id of a release that made none, and never reopens it', () => {
  const cell = new TestCell();
  const reader = new TestReader(cell, { indexed: 'revisions' });
  const plain = cell.grant(cell.ask({ idempotency_key: 'once' }));
  const revising = cell.grant(cell.ask({ changes }));
  cell.ask({ idempotency_key: 'once' });
  const { past, open } = reader.cell;
  expect([past.releases.has(plain.release), past.releases.get(plain.release)]).toEqual([
    true,
    undefined,
  ]);
  expect(past.releases.get(revising.release)?.ending.revision).toBe(1);
  expect(open.size).toBe(0);
});
