import type { Envelope } from '@aegis/evidence';
import type { Bus, Runtime } from '@aegis/ledger';
import type {
  Answers,
  Cell,
  Identity,
  RequestKind,
  RequestOf,
  SignedRequest,
  Statements,
} from '@aegis/protocol';
import type { AttachmentDesk } from './attachment-desk.ts';
import type { Capture } from './capture.ts';
import type { CustodyClient } from './custody-client.ts';
import type { NatsPasses } from './nats-passes.ts';
import type { ReleaseViews } from './release-views.ts';

/** An envelope whose signature the door has checked. */
export interface Visit {
  envelope: Envelope;
  hashes: string[];
  identity: Identity;
  /** When it must be answered, on the clock that only runs forward. */
  untilMs: number;
}

/** One request of a visit. */
export interface Call<Kind extends RequestKind = RequestKind> {
  visit: Visit;
  item: number;
  text: string;
  hash: string;
  request: RequestOf<Kind>;
}

/** A request that is to go on the ledger. */
export interface Entry {
  /** False once the ledger has it, or something that makes it pointless. */
  isNeeded(): boolean;
  /** Of entries with the same claim, one block takes only the first. */
  claim?: string;
}

export interface Plan<Answer> {
  entry?: Entry | undefined;
  /** Called once the entry is on the ledger, or no longer needed. */
  answer(): Answer | Promise<Answer>;
}

export interface Parts {
  runtime: Runtime;
  cell: Cell;
  bus: Bus;
  capture: Capture;
  views: ReleaseViews;
  custody: CustodyClient;
  attachments: AttachmentDesk;
  statements: Statements;
  passes: NatsPasses;
}

/** @throws Refusal, in which case the request is not recorded. */
export type Handler<Kind extends RequestKind> = (
  call: Call<Kind>,
  parts: Parts,
) => Plan<Answers[Kind]> | Promise<Plan<Answers[Kind]>>;

export function signedRequestOf({ visit, text }: Pick<Call, 'visit' | 'text'>): SignedRequest {
  const { cell, agent, key, issued_at, expires_at, signature } = visit.envelope;
  return { cell, agent, key, issued_at, expires_at, signature, text, hashes: visit.hashes };
}
