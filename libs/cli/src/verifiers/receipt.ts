import { canonicalJson, sha256 } from '@aegis/evidence';
import type { Source } from '@aegis/verifier';
import type { Report } from './verdict.ts';
import type { Demands } from './verifier.ts';

/** The verifier's own record of one run: which bytes, under whose keys, and with what result. */
export async function receiptOf(source: Source, demands: Demands, report: Report): Promise<object> {
  const { anchor, checkpoint, witnessKeys, witnessesRequired } = demands;
  const { format, ...result } = report;
  const digest = await source.digest();
  return {
    format: 'aegis-receipt/1',
    verified_at: new Date().toISOString(),
    evidence: { file: source.name, format, bytes: source.bytesRead, sha256: digest },
    trusted:
      'trust' in anchor
        ? {
            cell: anchor.trust.cell,
            keys: anchor.trust.keys,
            trust_sha256: sha256(canonicalJson(anchor.trust)),
          }
        : { public_key: anchor.publicKey },
    demanded: { checkpoint, witness_keys: witnessKeys, witnesses: witnessesRequired },
    ...result,
  };
}
