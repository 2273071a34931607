import {
  merkleRoot,
  requestHash,
  statementText,
  verifySignature,
  type Envelope,
} from '@aegis/evidence';
import type { Cell } from './cell.ts';
import type { Identity } from './configuration.ts';
import type { SignedRequest } from './custody-calls.ts';
import { timingProblem } from './origin.ts';
import { parseRequest } from './parse.ts';
import { Refusal } from './refusal.ts';
import type { Request } from './requests.ts';
import { requireSender } from './roles.ts';

/**
 * Who signed an envelope that has just arrived.
 * @param hashes Those of its requests, in order.
 * @throws Refusal
 */
export function authenticate(
  cell: Cell,
  envelope: Omit<Envelope, 'requests'>,
  hashes: string[],
  nowMs: number,
): Identity {
  const { agent, key, issued_at, expires_at, signature } = envelope;
  if (envelope.cell !== cell.id) {
    throw new Refusal(
      'wrong_cell',
      `the request was signed for another cell; this is cell ${cell.id}`,
    );
  }
  const identity = cell.identity(agent);
  if (!identity) {
    throw new Refusal(
      'unknown_agent',
      `unknown agent: no agent, operator, auditor or lens is named ${agent}`,
    );
  }
  const isRegistered = identity.keys.includes(key);
  const lent =
    isRegistered || identity.kind !== 'operator' ? undefined : cell.lentKeys.get(envelope);
  if (!isRegistered && !lent) {
    throw new Refusal('bad_signature', `bad signature: the signing key is not a key of ${agent}`);
  }
  const problem = timingProblem(envelope, nowMs);
  if (problem) throw new Refusal('clock_skew', problem);
  const statement = { cell: cell.id, agent, key, issued_at, expires_at, root: merkleRoot(hashes) };
  if (!verifySignature(key, statementText(statement), signature)) {
    throw new Refusal(
      'bad_signature',
      'bad signature: it does not match these requests under that key',
    );
  }
  const revocation = cell.controls.revocationOf(envelope);
  if (revocation) throw new Refusal('revoked', revocation);
  const ending = lent && cell.lentKeys.whyVoid(lent, nowMs);
  if (ending) throw new Refusal('revoked', ending);
  const { restoredMs } = cell.controls;
  // A stop that a service took before the restore, and brings now, is not new.
  if (nowMs >= restoredMs && Date.parse(issued_at) < restoredMs) {
    throw new Refusal(
      'clock_skew',
      "the request was signed before the ledger was restored; sign it again, and check the sender's clock",
    );
  }
  return lent ? { ...identity, via: lent.via } : identity;
}

/**
 * A request that capture has passed on, for a service that does not take capture's word.
 * @throws Refusal
 */
export function openSignedRequest(
  cell: Cell,
  signed: SignedRequest,
  nowMs: number,
): { signer: Identity; request: Request } {
  const signer = authenticate(cell, signed, signed.hashes, nowMs);
  if (!signed.hashes.includes(requestHash(signed.text))) {
    throw new Refusal('bad_signature', 'the signature does not cover this request');
  }
  const request = parseRequest(signed.text);
  requireSender(signer, request.kind);
  return { signer, request };
}
