import type { StatementTarget } from './evidence-requests.ts';
import type { RequestOf } from './requests.ts';

export interface Erasure {
  /** The release that both keys permitted it under. */
  release: string;
  by: string;
  at: string;
}

export interface AttachmentStatus {
  hash: string;
  /** `erasing` once the ledger says so, and `erased` when the store has confirmed that the bytes are gone. */
  status: 'unknown' | 'stored' | 'erasing' | 'erased';
  erasure?: Erasure | undefined;
}

/** A finding, a challenge or a ruling that counts. */
export interface FiledStatement extends Pick<
  RequestOf<'statement'>,
  'type' | 'against' | 'text' | 'decision' | 'attachments'
> {
  id: string;
  /** The release or report at the start of its thread. */
  subject: StatementTarget;
  by: string;
  role: 'operator' | 'auditor';
  at: string;
  /** The ledger message that holds it, with the filer's signature. */
  sequence: number;
}

export interface EvidenceAnswers {
  upload: { stored: true };
  download: Uint8Array;
  attachments: { attachments: AttachmentStatus[] };
  /** Frames, as is the next. */
  ledger: Uint8Array;
  agent_bundle: Uint8Array;
  statement: FiledStatement;
  statements: { statements: FiledStatement[]; next?: number | undefined };
}
