import type { BundleHead } from './bundle.ts';
import { EvidenceError } from './errors.ts';
import { canonicalJson } from './json.ts';
import { verifySignature } from './keys.ts';
import { followTrustedLineage, type Handover, type SignerKeys } from './lineage.ts';
import type { Trust } from './trust.ts';

/** What the caller trusts. It never comes from the evidence. */
export type Anchor = { trust: Trust } | { publicKey: string };

export interface BundleSigner {
  publicKey: string;
  /** Under a trust file: whether a later handover has replaced that key. */
  retired: boolean;
}

const SLOTS_BY_WRITER = new Map<string, keyof SignerKeys>([
  ['signer-aegis', 'aegis'],
  ['signer-cortex', 'cortex'],
]);

/** A block's certificate speaks for one writer's own chain, and never for an agent of that name. */
export function isWriterChain({ certificate }: BundleHead): boolean {
  return Object.hasOwn(certificate, 'block');
}

/** Finds the trusted key that signed the certificate. */
export function checkSigner(head: BundleHead, anchor: Anchor): BundleSigner {
  const text = canonicalJson(head.certificate);
  const keys = 'trust' in anchor ? cellKeys(head, anchor.trust) : [anchor.publicKey];
  const publicKey = keys.findLast((key) => verifySignature(key, text, head.signature));
  if (publicKey !== undefined) return { publicKey, retired: publicKey !== keys.at(-1) };
  const whose = 'trust' in anchor ? "the trusted cell's keys" : 'the given key';
  throw new EvidenceError(
    'signature',
    `the certificate's signature does not verify under ${whose}`,
  );
}

/** Every key that has held the slot which may sign this bundle, oldest first. */
function cellKeys(head: BundleHead, trust: Trust): string[] {
  const slot = isWriterChain(head) ? writerSlot(head, trust) : 'aegis';
  return [trust, ...longestLineage(head, trust)].map(({ keys }) => keys[slot]);
}

function writerSlot({ chain }: BundleHead, trust: Trust): keyof SignerKeys {
  if (chain.chain_id !== trust.cell || chain.created_at !== trust.created_at) {
    throw new EvidenceError('certificate', "this is a writer's chain from another cell");
  }
  const slot = SLOTS_BY_WRITER.get(chain.agent_id);
  if (slot !== undefined) return slot;
  throw new EvidenceError(
    'signature',
    'this is the chain of a writer whose key no trust file holds',
  );
}

/** A certificate may bring handovers that are newer than the trust file. */
function longestLineage({ certificate }: BundleHead, trust: Trust): Handover[] {
  if (!Object.hasOwn(certificate, 'lineage')) return trust.lineage;
  followTrustedLineage(trust, certificate.lineage);
  const lineage = certificate.lineage as Handover[];
  return lineage.length > trust.lineage.length ? lineage : trust.lineage;
}
