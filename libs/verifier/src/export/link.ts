import { EvidenceError, type BlockCertificate, type ChainHeads } from '@aegis/evidence';

/**
 * Adds a well-signed block to its writer's chain, or says why it counts for nothing.
 * @throws EvidenceError if it shows the ledger to be cut or forked.
 */
export function link(
  certificate: BlockCertificate,
  heads: ChainHeads,
  quarantined: Set<string>,
): EvidenceError | undefined {
  const writer = certificate.agent_id;
  if (quarantined.has(writer)) return new EvidenceError('chain', 'its writer is quarantined');
  const result = heads.extend(writer, certificate, Date.parse(certificate.issued_at));
  if (result === 'replayed') return new EvidenceError('chain', 'it repeats an earlier block');
  // A lens may be anyone's code, so nothing that it signs makes the ledger false.
  if (writer.startsWith('lens-')) {
    if (result === 'extended') return undefined;
    quarantined.add(writer);
    return new EvidenceError('chain', 'its writer forked its chain');
  }
  if (result === 'broken')
    throw new EvidenceError('chain', "it does not follow its writer's last block");
  for (const [other, head] of Object.entries(certificate.block.read.heads)) {
    if (heads.contradicts(other, head))
      throw new EvidenceError('chain', `its writer had read another history of ${other}`);
  }
  return undefined;
}
