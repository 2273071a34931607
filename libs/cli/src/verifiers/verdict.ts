import { EvidenceError, JsonError, nothingChecked } from '@aegis/evidence';
import { DFAH_FORMAT, LedgerFault, readFormat, type Source } from '@aegis/verifier';
import { CliError } from '../errors.ts';
import type { Demands, Verified, Verifier } from './verifier.ts';

export type Verdict = { format: string | undefined } & (
  { verified: Verified } | { fault: EvidenceError }
);

/** By format. Each is loaded when it is needed, so that none pays for another's code. */
const VERIFIERS = new Map<string | undefined, () => Promise<Verifier>>([
  ['aegis-bundle/1', async () => (await import('./bundle.ts')).verifyBundleFile],
  [DFAH_FORMAT, async () => (await import('./bundle.ts')).verifyDfahFile],
  ['aegis-permit/1', async () => (await import('./permit.ts')).verifyPermitFile],
  ['aegis-export/1', async () => (await import('./export.ts')).verifyExportFile],
  ['aegis-dossier/1', async () => (await import('./export.ts')).verifyDossierFile],
  ['aegis-report/1', async () => (await import('./report.ts')).verifyReportFile],
]);

/** Verifies evidence of any format. It throws only where no verdict can be given. */
export async function judge(source: Source, demands: Demands): Promise<Verdict> {
  let format: string | undefined;
  try {
    format = await readFormat(source);
    const load = VERIFIERS.get(format);
    if (load === undefined) throw unknownFormat(source.name, format);
    const verified = await (await load())(source, demands);
    return verified.events > 0 ? { format, verified } : { format, fault: nothingChecked() };
  } catch (error) {
    if (error instanceof EvidenceError) return { format, fault: error };
    if (!(error instanceof JsonError)) throw error;
    return { format, fault: new EvidenceError('structure', `bad JSON: ${error.message}`) };
  }
}

/** What --json prints, and the heart of a receipt. */
export interface Report {
  valid: boolean;
  format: string | undefined;
  /** How many were found good: none, unless the evidence is valid as a whole. */
  events: number;
  check?: EvidenceError['check'];
  /** Null where no one event is at fault. */
  seq_number?: number | null;
  /** Of a fault in an export or a dossier: the ledger message, and whose chain `seq_number` counts in. */
  sequence?: number;
  writer?: string | null;
  message?: string;
  checked: string[];
  not_checked: string[];
  /** Each format adds its own. */
  [field: string]: unknown;
}

export function reportOf(verdict: Verdict): Report {
  const { format } = verdict;
  if ('verified' in verdict) {
    const { events, fields, checked, notChecked } = verdict.verified;
    return { valid: true, format, events, ...fields, checked, not_checked: notChecked };
  }
  const { check, seqNumber = null, message } = verdict.fault;
  const place = verdict.fault instanceof LedgerFault ? verdict.fault.place : undefined;
  const not_checked = ['Anything beyond the first fault. No part of this evidence is vouched for.'];
  return {
    valid: false,
    format,
    events: 0,
    check,
    seq_number: seqNumber,
    ...(place && { sequence: place.sequence, writer: place.writer ?? null }),
    message,
    checked: [],
    not_checked,
  };
}

function unknownFormat(name: string, format: string | undefined): CliError {
  const found =
    format === undefined ? 'names no format' : `has the format "${format.slice(0, 80)}"`;
  return new CliError(
    'unknown_format',
    `${name} ${found}, and this version verifies ${[...VERIFIERS.keys()].join(', ')}`,
    {
      hint: 'Evidence comes from: aegis bundle, aegis export, aegis audit, or aegis release --permit FILE',
      fields: { valid: false, events: 0, check: 'structure', seq_number: null },
    },
  );
}
