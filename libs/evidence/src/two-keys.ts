import type { BlockCertificate } from './certificate.ts';
import { genesisHash } from './chain.ts';
import { EvidenceError } from './errors.ts';
import { openEventProof, type EventProof } from './event-proof.ts';
import { expectTwoKeys, followTrustedLineage, type Handover, type SignerKeys } from './lineage.ts';
import { expectCount, expectFields, expectHex32, expectShape } from './shape.ts';
import type { Trust } from './trust.ts';

/** Each signer's event about a release, and how their keys descend from the cell's first. */
export type TwoKeyProof = { cortex: EventProof; aegis: EventProof; lineage: Handover[] };

/** What both signers said. */
export interface Agreement {
  /** The references of the releases that both events name. */
  releases: unknown[];
  /** The root of the changes made, if the release changed state. */
  changesRoot: string | undefined;
  revision: number | undefined;
  permittedAt: string;
  /** The earlier of the two signers' expiries. */
  expiresAtMs: number;
  /** The trust file knows that these keys have since been replaced. */
  retired: boolean;
}

type Slot = keyof SignerKeys;

/** What one signer said. */
interface Attestation extends Omit<Agreement, 'retired'> {
  config: number;
}

const SIGNERS = {
  cortex: { writer: 'signer-cortex', eventType: 'release.attested' },
  aegis: { writer: 'signer-aegis', eventType: 'release.permitted' },
} as const;

/** The creation time that each certificate's genesis hash was found to fit. Many permits share one. */
const knownOrigins = /* @__PURE__ */ new WeakMap<BlockCertificate, string>();

export function checkTwoKeys(proof: Record<keyof TwoKeyProof, unknown>, trust: Trust): Agreement {
  expectTwoKeys(trust.keys);
  const keys = followTrustedLineage(trust, proof.lineage);
  const retired = (proof.lineage as Handover[]).length < trust.lineage.length;
  const cortex = openAttestation(proof.cortex, 'cortex', keys, trust);
  const aegis = openAttestation(proof.aegis, 'aegis', keys, trust);
  if (cortex.config !== aegis.config) {
    throw new EvidenceError('chain', 'the two keys signed under different configurations');
  }
  if (cortex.changesRoot !== aegis.changesRoot)
    throw new EvidenceError('chain', 'the two keys signed different changes');
  return {
    releases: aegis.releases.filter((ref) => cortex.releases.includes(ref)),
    changesRoot: aegis.changesRoot,
    revision: aegis.revision,
    permittedAt: aegis.permittedAt,
    expiresAtMs: Math.min(cortex.expiresAtMs, aegis.expiresAtMs),
    retired,
  };
}

/** Checks that both keys, still in force, say that observing rules alone denied this request. */
export function checkObservation(proof: unknown, trust: Trust, ref: string): void {
  expectFields(proof, 'observation', ['cortex', 'aegis', 'lineage']);
  expectTwoKeys(trust.keys);
  const keys = followTrustedLineage(trust, proof.lineage);
  if ((proof.lineage as Handover[]).length < trust.lineage.length)
    throw new EvidenceError('signature', 'its keys have since been replaced');
  const configOf = (slot: Slot, eventType: string): unknown => {
    const { certificate, type, payload } = openEventProof(proof[slot], keys[slot]);
    checkChain(certificate, SIGNERS[slot].writer, trust);
    const { releases, observed } = payload;
    return type === eventType && Array.isArray(releases) && releases.includes(ref) && observed;
  };
  const config = configOf('cortex', 'release.declined');
  if (typeof config !== 'number' || config !== configOf('aegis', 'release.refused'))
    throw new EvidenceError('chain', 'the two keys do not both say that this request was observed');
}

function openAttestation(proof: unknown, slot: Slot, keys: SignerKeys, trust: Trust): Attestation {
  const { writer, eventType } = SIGNERS[slot];
  try {
    const { certificate, type, payload } = openEventProof(proof, keys[slot]);
    checkChain(certificate, writer, trust);
    if (type !== eventType) throw new EvidenceError('chain', `the event is not ${eventType}`);
    const {
      releases,
      config,
      expires_ms: expiresAtMs,
      revision,
      changes_root: changesRoot,
    } = payload;
    expectShape(Array.isArray(releases), 'payload.releases', 'a list');
    expectCount(config, 'payload.config');
    expectCount(expiresAtMs, 'payload.expires_ms');
    if (revision !== undefined) expectCount(revision, 'payload.revision');
    if (changesRoot !== undefined) expectHex32(changesRoot, 'payload.changes_root');
    return {
      releases,
      config,
      expiresAtMs,
      revision,
      changesRoot,
      permittedAt: certificate.issued_at,
    };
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
  if (knownOrigins.get(certificate) === trust.created_at) return;
  const chain = { chain_id: trust.cell, agent_id: writer, created_at: trust.created_at };
  if (certificate.genesis_hash !== genesisHash(chain)) {
    throw new EvidenceError('certificate', "the block's chain has another genesis hash");
  }
  knownOrigins.set(certificate, trust.created_at);
}
