import {
  checkObservation,
  checkPermit,
  EvidenceError,
  type CheckedPermit,
  type KnownRequest,
  type Trust,
} from '@aegis/evidence';
import type { ReleaseRequest } from '@aegis/protocol';
import { PermitError } from './errors.ts';

export interface VerifiedPermit extends Omit<CheckedPermit, 'request'> {
  request: ReleaseRequest;
}

/** What the resource is about to do. A genuine permit for anything else is refused. */
export interface ExpectedUse {
  action: string;
  resource: string;
  agent?: string;
  nowMs?: number;
}

/**
 * Checks, offline, that both keys permitted this action on this resource and that the permit is still good.
 * @throws PermitError
 */
export function verifyPermit(permit: unknown, trust: Trust, use: ExpectedUse): VerifiedPermit {
  const verified = openPermit(permit, trust);
  const { request, agent, expiresAtMs } = verified;
  if (request.action !== use.action || request.resource !== use.resource) {
    throw new PermitError(
      `the permit is for ${request.action} on ${request.resource}, not ${use.action} on ${use.resource}`,
    );
  }
  if (use.agent !== undefined && agent !== use.agent) {
    throw new PermitError(`the permit is for ${agent}, not ${use.agent}`);
  }
  if (verified.retired)
    throw new PermitError(
      'the permit is signed with keys that have since been replaced; ask again',
    );
  if ((use.nowMs ?? Date.now()) >= expiresAtMs) {
    throw new PermitError(`the permit expired at ${new Date(expiresAtMs).toISOString()}`);
  }
  return verified;
}

/** A gateway acts on an observed denial, so capture's word for one is not enough. */
export function verifyObservation(proof: unknown, trust: Trust, ref: string): void {
  try {
    checkObservation(proof, trust, ref);
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    throw new PermitError(`the denial is not proven to be observed: ${error.message}`, {
      cause: error,
    });
  }
}

/** Checks only that the permit is genuine. */
export function openPermit(permit: unknown, trust: Trust, known?: KnownRequest): VerifiedPermit {
  try {
    // Both signers have checked the request's shape.
    return checkPermit(permit, trust, known) as unknown as VerifiedPermit;
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    throw new PermitError(`the permit fails the ${error.check} check: ${error.message}`, {
      cause: error,
    });
  }
}
