import { releaseRef, sha256 } from '@aegis/evidence';
import type { Outcome } from './answers.ts';
import type { Payload, Position } from './events.ts';
import type { Origin } from './origin.ts';
import type { ReleaseRequest, Request, RequestOf } from './requests.ts';

/** One request as the ledger holds it. */
export interface Received<Kind extends Request = Request> {
  request: Kind;
  text: string;
  hash: string;
  origin: Origin;
  position: Position;
  /** Its place in the envelope. */
  item: number;
}

export interface Verdict extends Pick<
  Payload<'lens.voted'>,
  'vote' | 'reasons' | 'raise' | 'until_ms'
> {
  lens: string;
  position: Position;
  /** Of a user's lens, whose signature the fold has checked. */
  signer?: Pick<Origin, 'agent' | 'key'>;
}

export interface OperatorVote extends Pick<RequestOf<'vote'>, 'vote' | 'reason'> {
  origin: Origin;
}

export interface Attestation {
  config: number;
  expiresMs: number;
  changesRoot: string | undefined;
  handover: string | undefined;
  position: Position;
}

/** An open release, with all that has been said of it under the policy in force. */
export interface Release extends Received<ReleaseRequest> {
  id: string;
  /** What events call it. */
  ref: string;
  verdicts: Verdict[];
  votes: OperatorVote[];
  /** When a new policy last voided its votes. */
  rejudgedMs: number | undefined;
  tallied: 'approved' | 'denied' | undefined;
  attestation: Attestation | undefined;
  declined: string[] | undefined;
  /** The Cortex key's word that only observing rules deny it. */
  observation?: Pick<Attestation, 'config' | 'position'>;
  cancelledBy: Origin | undefined;
}

export interface Ending {
  outcome: Outcome;
  reasons: string[];
  position: Position;
  timeMs: number;
  /** The policy version that it was judged under. */
  policy: number;
  /** The revision that the state was at just before. */
  after: number;
  /** Of a denial that both keys put down to observing rules alone. */
  observed?: true;
  /** Of a permit. */
  expiresMs?: number | undefined;
  /** Of a permit that changed state. */
  revision?: number | undefined;
}

export function openRelease(id: string, received: Received<ReleaseRequest>): Release {
  return {
    id,
    ref: releaseRef(id, received.hash),
    request: received.request,
    text: received.text,
    hash: received.hash,
    origin: received.origin,
    position: received.position,
    item: received.item,
    verdicts: [],
    votes: [],
    rejudgedMs: undefined,
    tallied: undefined,
    attestation: undefined,
    declined: undefined,
    cancelledBy: undefined,
  };
}

/**
 * Shows that one holds a permit, by the request text in it. The request's hash would not: other
 * permits name it, since one event speaks for many releases.
 */
export function holderProof(requestText: string): string {
  return sha256(requestText);
}

export function verdictOf(release: Release, lens: string): Verdict | undefined {
  return release.verdicts.find((verdict) => verdict.lens === lens);
}

export function changesState(request: ReleaseRequest): boolean {
  return (request.changes?.length ?? 0) > 0 || request.operation?.type === 'rollback';
}

export function idInRef(ref: string): string {
  return ref.slice(0, 32);
}

/** Who holds a permit or a lease, and on what: all that a stop can single it out by. */
export interface Holding {
  agent: string;
  key: string;
  resource: string;
  tether?: string | undefined;
}

export function holdingOf({ origin, request }: Release): Holding {
  return {
    agent: origin.agent,
    key: origin.key,
    resource: request.resource,
    tether: request.tether,
  };
}
