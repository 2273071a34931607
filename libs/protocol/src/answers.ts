import type { Json, Permit } from '@aegis/evidence';
import type { RefusalBody } from './refusal.ts';
import type { RequestKind } from './requests.ts';

export type Outcome = 'permitted' | 'denied' | 'expired' | 'cancelled';
export type Vote = 'approve' | 'deny' | 'abstain' | 'error';

export interface Report {
  status: 'done' | 'failed';
  detail?: string | undefined;
  at: string;
}

export interface LeaseAnswer {
  id: string;
  /** `pending` until custody has answered; `refused` when it could not hand the credential out. */
  status: 'pending' | 'active' | 'ended' | 'refused';
  expires_at?: string;
  reason?: string;
  /** The credential, sealed to the asker's sealing key with the lease id as context. */
  sealed?: string | undefined;
}

export interface ReleaseAnswer {
  id: string;
  outcome: Outcome | 'pending';
  reasons: string[];
  request_hash: string;
  /** While pending: whether only people are missing. */
  waiting_for?: 'services' | 'people' | undefined;
  /** While pending: when the release expires. */
  expires_at?: string | undefined;
  /** The idempotency key had been used before, and this is that release's outcome. */
  replayed?: boolean | undefined;
  revision?: number | undefined;
  permit?: Permit | undefined;
  lease?: LeaseAnswer | undefined;
  report?: Report | undefined;
  redeemed?: { by: string; at: string } | undefined;
}

export interface ReleaseDetail extends ReleaseAnswer {
  agent: string;
  /** The exact text that the agent signed. Left out when `permit` holds it. */
  request_text?: string | undefined;
  requested_at: string;
  ended_at?: string | undefined;
  /** The policy version that a vote must name. */
  policy: number;
  verdicts: { lens: string; vote: Vote; reasons: string[]; raise?: boolean | undefined }[];
  votes: { operator: string; vote: 'approve' | 'deny'; reason?: string | undefined; at: string }[];
}

export interface PendingRelease {
  id: string;
  agent: string;
  action: string;
  resource: string;
  requested_at: string;
  expires_at: string;
  reasons: string[];
}

export interface StatePage {
  revision: number;
  resources: [name: string, document: Json][];
  /** Ask again with this offset and the same revision for the rest. */
  next?: number | undefined;
}

export type TokenCheck =
  | { active: false }
  | {
      active: true;
      lease: string;
      release: string;
      agent: string;
      action: string;
      resource: string;
      credential: string;
      expires_at: string;
    };

export interface Answers extends Record<RequestKind, object> {
  release: ReleaseAnswer;
  record: { recorded: true };
  vote: ReleaseAnswer;
  cancel: ReleaseAnswer;
  report: Report;
  redeem: { redeemed: true; at: string };
  show: ReleaseDetail;
  pending: { releases: PendingRelease[]; next?: number | undefined };
  state: StatePage;
  connect: { servers: string[]; jwt: string; inbox_prefix: string };
  stage_secret: { staged: true };
  upload: { stored: true };
  download: Uint8Array;
}

export interface Refused {
  error: RefusalBody;
}

/** One answer for each request, in order; or one refusal of the whole envelope. */
export type Reply = { answers: (Answers[RequestKind] | Refused)[] } | Refused;
