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

/** A request's text and agent, with what follows from them. */
export interface KnownRequest extends Pick<
  CheckedPermit,
  'release' | 'agent' | 'requestHash' | 'request'
> {
  text: string;
}

/**
 * Checks that both trusted keys signed this exact request. The caller compares the expiry.
 * @param known The request that the caller has just sent, which need not be parsed and hashed again.
 */
export function checkPermit(value: unknown, trust: Trust, known?: KnownRequest): CheckedPermit {
  expectFields(value, 'permit', PERMIT_FIELDS);
  expectShape(value.format === 'aegis-permit/1', 'permit.format', 'aegis-permit/1');
  const {
    release,
    agent,
    requestHash: hash,
    request,
  } = known && known.text === value.request && known.agent === value.agent
    ? known
    : readRequest(value, trust);
  const { releases, permittedAt, expiresAtMs, revision, retired } = checkTwoKeys(value, trust);
  if (!releases.includes(releaseRef(release, hash))) {
    throw new EvidenceError(
      'chain',
      "an event is about another request, or another agent's release",
    );
  }
  return {
    release,
    agent,
    requestHash: hash,
    request,
    permittedAt,
    expiresAtMs,
    revision,
    retired,
  };
}

function readRequest(
  { agent, request: text }: Record<'agent' | 'request', unknown>,
  { cell }: Trust,
): KnownRequest {
  expectText(agent, 'permit.agent');
  expectText(text, 'permit.request');
  const request = parseRelease(text);
  const release = releaseId(cell, agent, request.idempotency_key);
  return { text, release, agent, requestHash: requestHash(text), request };
}

function parseRelease(text: string): JsonObject & { idempotency_key: string } {
  const request = asStructure('permit.request', () => parseStrictJson(text));
  expectShape(isObject(request) && request.kind === 'release', 'permit.request', 'a release');
  for (const field of ['idempotency_key', 'action', 'resource']) {
    expectText(request[field], `permit.request.${field}`);
  }
  return request as JsonObject & { idempotency_key: string };
}
