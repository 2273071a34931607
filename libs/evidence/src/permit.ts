import type { BlockCertificate } from './certificate.ts';
import { genesisHash } from './chain.ts';
import { asStructure, EvidenceError } from './errors.ts';
import { openEventProof, type EventProof } from './event-proof.ts';
import { parseStrictJson, type JsonObject } from './json.ts';
import { releaseId, releaseRef, requestHash } from './request.ts';
import { expectCount, expectFields, expectShape, expectText, isObject } from './shape.ts';
import { expectTwoKeys, type Trust } from './trust.ts';

export type Permit = {
  format: 'aegis-permit/1';
  agent: string;
  /** The exact text that the agent signed. */
  request: string;
  cortex: EventProof;
  aegis: EventProof;
};

export interface CheckedPermit {
  release: string;
  agent: string;
  requestHash: string;
  request: JsonObject;
  permittedAt: string;
  /** The earlier of the two signers' expiries. */
  expiresAtMs: number;
  revision?: number;
}

type Slot = keyof Trust['keys'];

/** What one signer said. */
interface Attestation {
  releases: unknown[];
  config: number;
  expiresAtMs: number;
  revision: number | undefined;
  issuedAt: string;
}

const PERMIT_FIELDS = ['format', 'agent', 'request', 'cortex', 'aegis'] as const;
const SIGNERS = {
  cortex: { writer: 'signer-cortex', eventType: 'release.attested' },
  aegis: { writer: 'signer-aegis', eventType: 'release.permitted' },
} as const;

/** Checks that both trusted keys signed this exact request. The caller compares the expiry. */
export function checkPermit(value: unknown, trust: Trust): CheckedPermit {
  expectTwoKeys(trust.keys);
  expectFields(value, 'permit', PERMIT_FIELDS);
  expectShape(value.format === 'aegis-permit/1', 'permit.format', 'aegis-permit/1');
  expectText(value.agent, 'permit.agent');
  expectText(value.request, 'permit.request');
  const request = parseRelease(value.request);
  const release = releaseId(trust.cell, value.agent, request.idempotency_key);
  const hash = requestHash(value.request);

  const cortex = openAttestation(value.cortex, 'cortex', trust);
  const aegis = openAttestation(value.aegis, 'aegis', trust);
  checkSubject(cortex, 'cortex', releaseRef(release, hash));
  checkSubject(aegis, 'aegis', releaseRef(release, hash));
  checkSameConfig(cortex, aegis);

  const checked: CheckedPermit = {
    release,
    agent: value.agent,
    requestHash: hash,
    request,
    permittedAt: aegis.issuedAt,
    expiresAtMs: Math.min(cortex.expiresAtMs, aegis.expiresAtMs),
  };
  if (aegis.revision !== undefined) checked.revision = aegis.revision;
  return checked;
}

function parseRelease(text: string): JsonObject & { idempotency_key: string } {
  const request = asStructure('permit.request', () => parseStrictJson(text));
  expectShape(isObject(request) && request.kind === 'release', 'permit.request', 'a release');
  for (const field of ['idempotency_key', 'action', 'resource']) {
    expectText(request[field], `permit.request.${field}`);
  }
  return request as JsonObject & { idempotency_key: string };
}

function openAttestation(proof: unknown, slot: Slot, trust: Trust): Attestation {
  const { writer, eventType } = SIGNERS[slot];
  try {
    const { certificate, type, payload } = openEventProof(proof, trust.keys[slot]);
    checkChain(certificate, writer, trust);
    if (type !== eventType) throw new EvidenceError('chain', `the event is not ${eventType}`);
    const { releases, config, expires_ms: expiresAtMs, revision } = payload;
    expectShape(Array.isArray(releases), 'payload.releases', 'a list');
    expectCount(config, 'payload.config');
    expectCount(expiresAtMs, 'payload.expires_ms');
    if (revision !== undefined) expectCount(revision, 'payload.revision');
    return { releases, config, expiresAtMs, revision, issuedAt: certificate.issued_at };
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    throw new EvidenceError(error.check, `permit.${slot}: ${error.message}`);
  }
}

function checkChain(certificate: BlockCertificate, writer: string, trust: Trust): void {
  if (certificate.chain_id !== trust.cell) {
    throw new EvidenceError('certificate', 'the block is from another cell');
  }
  if (certificate.agent_id !== writer) {
    throw new EvidenceError('certificate', `the block was not written by ${writer}`);
  }
  const chain = { chain_id: trust.cell, agent_id: writer, created_at: trust.created_at };
  if (certificate.genesis_hash !== genesisHash(chain)) {
    throw new EvidenceError('certificate', "the block's chain has another genesis hash");
  }
}

function checkSubject({ releases }: Attestation, slot: Slot, ref: string): void {
  if (!releases.includes(ref)) {
    throw new EvidenceError(
      'chain',
      `permit.${slot}: the event is about another request, or another agent's release`,
    );
  }
}

function checkSameConfig(cortex: Attestation, aegis: Attestation): void {
  if (cortex.config !== aegis.config) {
    throw new EvidenceError('chain', 'the two keys signed under different configurations');
  }
}
