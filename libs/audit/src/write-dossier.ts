import type { Trust } from '@aegis/evidence';
import { DossierBuilder, LedgerVerifier, type Dossier } from '@aegis/verifier/export';
import { AuditError } from './error.ts';
import { RangeEnd, type Bound } from './range.ts';
import { verified, type ReadLedger } from './verified.ts';

export interface DossierOptions {
  /** Ties it to the first checkpoint that reaches this far, in place of the latest. */
  to?: Bound | undefined;
  wholeEnvelopes?: boolean | undefined;
  onProgress?: ((sequence: number) => void) | undefined;
}

/** @throws EvidenceError or AuditError */
export async function makeDossier(
  trust: Trust,
  read: ReadLedger,
  release: string,
  options: DossierOptions = {},
): Promise<Dossier> {
  const { to, wholeEnvelopes, onProgress } = options;
  const verifier = new LedgerVerifier(trust);
  const builder = new DossierBuilder(trust, release, wholeEnvelopes);
  const end = new RangeEnd(to);
  for await (const entry of verified(read, verifier, onProgress)) {
    builder.read(entry.message.sequence, entry.reading, verifier.lineage);
    if (end.isSealedBy(entry)) break;
  }
  const dossier = builder.finish();
  if (typeof dossier !== 'string') return dossier;
  if (dossier === 'shared')
    throw new AuditError(
      'shared_envelope',
      `release ${release} is still open, and its request can be proven only with the others that were signed with it`,
    );
  throw new AuditError(
    'unknown_release',
    `the ledger holds no release ${release}${to ? ' by then' : ''}`,
  );
}
