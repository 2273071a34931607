import {
  canonicalJson,
  EvidenceError,
  expectFields,
  expectShape,
  expectSignature,
  isObject,
  verifySignature,
  type SigningKey,
} from '@aegis/evidence';

export const REPORT_FORMAT = 'aegis-report/1';

const RESULTS = ['clean', 'violations', 'incomplete'] as const;

export type ViolationCheck =
  | 'evidence'
  | 'record'
  | 'signature'
  | 'read_position'
  | 'verdict'
  | 'tally'
  | 'attestation'
  | 'permit'
  | 'denial'
  | 'redemption'
  | 'lease'
  | 'revocation'
  | 'sever'
  | 'rollback'
  | 'recovery'
  | 'range'
  | 'bundle'
  | 'procedure';

export interface Observation<Kind extends string = string> {
  kind: Kind;
  sequence?: number | undefined;
  writer?: string | undefined;
  seq_number?: number | undefined;
  release?: string | undefined;
  message: string;
}

/** `listed` holds the first thousand. */
export interface Observed<Kind extends string = string> {
  count: number;
  listed: Observation<Kind>[];
}

export interface ProcedureResult {
  name: string;
  when: string | undefined;
  require: string;
  /** How many releases it applied to, and how many of those broke it. */
  applied: number;
  failed: number;
}

export interface ReportedStatement {
  id: string;
  type: string;
  /** The SHA-256 of the file of the report that its thread starts from. */
  report: string;
  against: string;
  by: string;
  at: string;
  text: string;
  decision: string | undefined;
}

/** What the export covers, once it has verified to its end. */
export interface Coverage {
  from: number;
  to: number;
  first_at: string | undefined;
  last_at: string | undefined;
  events: number;
  checkpoint: string;
  withheld: boolean;
  /** `first_block`: a whole ledger. `earlier_audit`: recomputed by the audits before. `exporter`: only its word. */
  start_rests_on: 'first_block' | 'earlier_audit' | 'exporter';
  start_digest: string | undefined;
  /** Of the state after message `to`, for the next range's audit. */
  end_digest: string | undefined;
  revision: number | undefined;
  /** As `aegis state` gives it. */
  state_hash: string | undefined;
}

export interface AuditReport {
  /** `incomplete`: nothing was found wrong, but decisions that should have been recomputed could not be. */
  result: (typeof RESULTS)[number];
  audited_at: string;
  cell: string;
  trust_fingerprint: string;
  coverage: Coverage | undefined;
  recomputed: Record<string, number>;
  violations: Observed<ViolationCheck>;
  not_recomputed: Observed;
  notices: Observed;
  procedures: ProcedureResult[];
  statements: ReportedStatement[];
  checked: string[];
  not_checked: string[];
}

export interface SignedReport {
  format: typeof REPORT_FORMAT;
  report: AuditReport;
  signature: string;
}

export function signReport(report: AuditReport, key: SigningKey): SignedReport {
  return { format: REPORT_FORMAT, report, signature: key.sign(signedText(report)) };
}

/** A report's file as an audit saves it. Findings name the report by the SHA-256 of this text. */
export function reportText(signed: object): string {
  return `${JSON.stringify(signed, null, 2)}\n`;
}

/** Shows that the key's holder said this, not that it is true. */
export function openReport(value: unknown, publicKey: string): AuditReport {
  expectFields(value, 'a report', ['format', 'report', 'signature']);
  const { format, report, signature } = value;
  expectShape(format === REPORT_FORMAT, 'format', REPORT_FORMAT);
  expectSignature(signature, 'signature');
  if (!verifySignature(publicKey, signedText(report), signature))
    throw new EvidenceError(
      'signature',
      "the report's signature does not verify under the given key",
    );
  const isReport =
    isObject(report) &&
    RESULTS.some((result) => result === report.result) &&
    [report.audited_at, report.cell, report.trust_fingerprint].every(
      (field) => typeof field === 'string',
    ) &&
    isObject(report.violations);
  expectShape(isReport, 'report', 'the result of an audit');
  return report as unknown as AuditReport;
}

function signedText(report: unknown): string {
  return canonicalJson({ format: REPORT_FORMAT, report });
}
