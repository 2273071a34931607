import { sha256, type Envelope } from '@aegis/evidence';
import type { Answers, LeaseAnswer, TokenCheck } from './answers.ts';
import type { LeaseSummary } from './control-answers.ts';
import type { Rollback } from './operations.ts';
import type { RequestOf } from './requests.ts';

/** What capture asks of custody by request and reply, on `aegis.custody.<call>`. None of it is recorded. */
export interface CustodyCalls {
  collect: {
    input: {
      /** Custody answers once it has read this far. */
      sequence: number;
      wanted: {
        release: string;
        /**
         * Whom to seal the credential to: the key in the release itself, or the one in a later request
         * that the same agent signed. Without it, only the lease's status is given.
         */
        sealTo?: 'requester' | SignedRequest | undefined;
      }[];
    };
    /** In the order asked; null where the reply had no room. */
    output: (LeaseAnswer | null)[];
  };
  check: { input: { token: string }; output: TokenCheck };
  leases: { input: RequestOf<'leases'>; output: Answers['leases'] };
  /** The leases that a rollback would end. */
  undone: { input: Rollback; output: LeaseSummary };
  stage: { input: SignedRequest; output: Answers['stage_secret'] };
}

/** One request of an envelope, in a form that custody can verify without trusting capture. */
export interface SignedRequest extends Omit<Envelope, 'requests'> {
  text: string;
  hashes: string[];
}

/** A release has at most one lease, so the one names the other. */
export function leaseId(release: string): string {
  return `lease-${release}`;
}

/** Names a stored secret in the ledger. `salted` is 64 random hex digits, then the value. */
export function secretVersion(credential: string, salted: string): string {
  return sha256(`${credential}\n${salted}`);
}

export const SECRET_SALT_LENGTH = 64;
