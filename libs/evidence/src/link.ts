import type { BlockCertificate } from './certificate.ts';
import type { ChainHeads } from './chain-heads.ts';
import { EvidenceError } from './errors.ts';

/** The writers that have forked their own chains. */
export interface Quarantine {
  has(writer: string): boolean;
  add(writer: string): unknown;
}

/**
 * Adds a well-signed block to its writer's chain, or says why it counts for nothing.
 * @param follows The writers whose chains this reader has, if it lacks some.
 * @throws EvidenceError if it shows the ledger to be cut or forked.
 */
export function linkBlock(
  certificate: BlockCertificate,
  heads: ChainHeads,
  quarantine: Quarantine,
  follows?: readonly string[],
): string | undefined {
  const writer = certificate.agent_id;
  if (quarantine.has(writer)) return `${writer} is quarantined`;
  const result = heads.extend(writer, certificate, Date.parse(certificate.issued_at));
  if (result === 'replayed') return 'it repeats an earlier block';
  // A lens may be anyone's code, so nothing that it signs makes the ledger false.
  if (writer.startsWith('lens-')) {
    if (result === 'extended') return undefined;
    quarantine.add(writer);
    return `${writer} forked its chain and is now quarantined`;
  }
  if (result === 'broken')
    throw new EvidenceError('chain', `it does not follow the last block of ${writer}`);
  for (const [other, head] of Object.entries(certificate.block.read.heads)) {
    if ((follows?.includes(other) ?? true) && heads.contradicts(other, head))
      throw new EvidenceError('chain', `${writer} had read another history of ${other}`);
  }
  return undefined;
}
