import type { Json, Permit, TwoKeyProof } from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import type { ConsoleAnswers } from './console-answers.ts';
import type {
  ControlsAnswer,
  DiffPage,
  LeasePage,
  LogPage,
  PlanPage,
  StopAnswer,
  TetherPage,
} from './control-answers.ts';
import type { EvidenceAnswers } from './evidence-answers.ts';
import type { HistoryAnswers } from './history-calls.ts';
import type { LensAnswers } from './lens-answers.ts';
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
  status: 'pending' | 'active' | 'revoking' | 'ended' | 'refused';
  /** A stored secret cannot be recalled: ending its lease only stops custody from handing it out again. */
  recallable?: boolean | undefined;
  expires_at?: string;
  /** The same, for a holder whose clock may be off. */
  expires_in_ms?: number;
  reason?: string | undefined;
  /** The credential, sealed to the asker's sealing key with the lease id as context. */
  sealed?: string | undefined;
  /** Custody's sealing key, which changes when its key is rotated. */
  sealed_by?: string | undefined;
}

export interface ReleaseAnswer {
  id: string;
  outcome: Outcome | 'pending';
  reasons: string[];
  request_hash: string;
  /** Denied by observing rules alone, so a gateway lets the action go ahead. There is no permit or credential. */
  observed?: true | undefined;
  /** With `observed`: both keys' word for it. */
  observation?: TwoKeyProof | undefined;
  /** While pending: what is missing. An operator may decide in the swarm's place. */
  waiting_for?: 'services' | 'swarm' | 'people' | undefined;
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

export interface ShownVerdict {
  lens: string;
  vote: Vote;
  reasons: string[];
  raise?: boolean | undefined;
}

export interface ReleaseDetail extends ReleaseAnswer {
  agent: string;
  /** The exact text that the agent signed. Left out when `permit` holds it. */
  request_text?: string | undefined;
  requested_at: string;
  ended_at?: string | undefined;
  /** The policy version that a vote must name. */
  policy: number;
  verdicts: ShownVerdict[];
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

/** Some of one revision's changes, each with its path to the root that both keys signed. */
export interface ProvenChanges extends TwoKeyProof {
  /** How many changes the revision made in all. */
  count: number;
  changes: { change: Change; index: number; path: string[] }[];
}

export interface ChangesPage {
  revisions: ProvenChanges[];
  /** Ask next for what follows this revision, and this many changes of the one after it. */
  after: number;
  offset: number;
  /** Changes when the ledger is restored, after which revision numbers are used again. */
  epoch: number;
  /** As asked, with `now` made a revision. */
  compact_through?: number | undefined;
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

export interface Answers extends ConsoleAnswers, EvidenceAnswers, HistoryAnswers, LensAnswers {
  release: ReleaseAnswer;
  record: { recorded: true };
  vote: ReleaseAnswer;
  cancel: ReleaseAnswer;
  report: Report;
  redeem: { redeemed: true; at: string };
  show: ReleaseDetail;
  pending: { releases: PendingRelease[]; next?: number | undefined };
  state: StatePage;
  changes: ChangesPage;
  controls: ControlsAnswer;
  freeze: StopAnswer;
  revoke: StopAnswer;
  tether: { tether: string; sequence: number };
  untether: { closed: true };
  /** `ended` lists releases whose leases, on this tether, were lately ended by someone else. */
  heartbeat: { status: 'live'; ended: string[] } | { status: 'severed' };
  renew: LeaseAnswer;
  give_back: LeaseAnswer;
  leases: LeasePage;
  tethers: TetherPage;
  plan: PlanPage;
  diff: DiffPage;
  log: LogPage;
  /** The document to set at `aegis/services/NAME`. */
  next_key: { key: string; endorsement: string; sealing_key: string };
  connect: { servers: string[]; jwt: string; inbox_prefix: string };
  stage_secret: { staged: true };
}

export interface Refused {
  error: RefusalBody;
}

/** One answer for each request, in order; or one refusal of the whole envelope. */
export type Reply = { answers: (Answers[RequestKind] | Refused)[] } | Refused;
