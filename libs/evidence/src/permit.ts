import { asStructure, EvidenceError } from './errors.ts';
import { parseStrictJson, type JsonObject } from './json.ts';
import { releaseId, releaseRef, requestHash } from './request.ts';
import { expectFields, expectShape, expectText, isObject } from './shape.ts';
import type { Trust } from './trust.ts';
import { checkTwoKeys, type Agreement, type TwoKeyProof } from './two-keys.ts';

export type Permit = TwoKeyProof & {
  format: 'aegis-permit/1';
  agent: string;
  /** The exact text that the agent signed. */
  request: string;
};

export interface CheckedPermit extends Pick<
  Agreement,
  'permittedAt' | 'expiresAtMs' | 'revision' | 'retired'
> {
  release: string;
  agent: string;
  requestHash: string;
  request: JsonObject;
}

const PERMIT_FIELDS = ['format', 'agent', 'request', 'cortex', 'aegis', 'lineage'] as const;

/** Checks that both trusted keys signed this exact request. The caller compares the expiry. */
export function checkPermit(value: unknown, trust: Trust): CheckedPermit {
  expectFields(value, 'permit', PERMIT_FIELDS);
  expectShape(value.format === 'aegis-permit/1', 'permit.format', 'aegis-permit/1');
  expectText(value.agent, 'permit.agent');
  expectText(value.request, 'permit.request');
  const request = parseRelease(value.request);
  const release = releaseId(trust.cell, value.agent, request.idempotency_key);
  const hash = requestHash(value.request);

  const { releases, permittedAt, expiresAtMs, revision, retired } = checkTwoKeys(value, trust);
  if (!releases.includes(releaseRef(release, hash))) {
    throw new EvidenceError(
      'chain',
      "an event is about another request, or another agent's release",
    );
  }
  return {
    release,
    agent: value.agent,
    requestHash: hash,
    request,
    permittedAt,
    expiresAtMs,
    revision,
    retired,
  };
}

function parseRelease(text: string): JsonObject & { idempotency_key: string } {
  const request = asStructure('permit.request', () => parseStrictJson(text));
  expectShape(isObject(request) && request.kind === 'release', 'permit.request', 'a release');
  for (const field of ['idempotency_key', 'action', 'resource']) {
    expectText(request[field], `permit.request.${field}`);
  }
  return request as JsonObject & { idempotency_key: string };
}
