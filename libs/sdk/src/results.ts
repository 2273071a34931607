import type { Json, Permit } from '@aegis/evidence';
import type { ReleaseAnswer, ReleaseDetail, ReleaseRequest } from '@aegis/protocol';

/** The cell's answer, with its permit checked and its credential unsealed. */
export interface ReleaseResult extends ReleaseAnswer {
  /** The secret or token itself, while the lease is active. */
  credential?: string | undefined;
}

export interface PermittedRelease extends ReleaseResult {
  outcome: 'permitted';
  permit: Permit;
}

export interface ShownRelease extends ReleaseDetail, ReleaseResult {
  request_text: string;
  /** Parsed here from `request_text`, so that what an operator reads is what a vote signs. */
  request: ReleaseRequest;
}

export interface StateResult {
  revision: number;
  resources: Record<string, Json>;
  /** SHA-256 of the JCS of `resources`. */
  hash: string;
}
