import { checkPermit, type Json } from '@aegis/evidence';
import type { ReleaseRequest } from '@aegis/protocol';
import { CliError } from '../errors.ts';
import { formatDeadline, formatTime } from '../terminal/units.ts';
import { requestFacts } from '../views/request.ts';
import type { Anchor, Verified } from './verifier.ts';

/** The Cortex key's attestation, and the AEGIS key's permission. */
const EVENTS_IN_A_PERMIT = 2;
const EVIDENCE_ONLY = 'still valid evidence of what was permitted, but no longer good for acting.';

export function verifyPermitFile(evidence: Json, anchor: Anchor): Verified {
  if (!('trust' in anchor)) {
    throw new CliError('usage', 'a permit is signed by two keys, and --public-key gives only one', {
      hint: "Use --trust with the cell's trust.json, which names both.",
    });
  }
  const permit = checkPermit(evidence, anchor.trust);
  const { release, agent, permittedAt, expiresAtMs, revision, retired } = permit;
  // Both signers have checked the request's shape.
  const request = permit.request as unknown as ReleaseRequest;
  const { action, resource } = request;
  const expires_at = new Date(expiresAtMs).toISOString();
  const expired = Date.now() >= expiresAtMs;
  return {
    events: EVENTS_IN_A_PERMIT,
    fields: {
      release,
      agent,
      action,
      resource,
      permitted_at: permittedAt,
      expires_at,
      expired,
      retired,
      revision,
    },
    summary: 'a permit signed by the Cortex key and the AEGIS key',
    facts: [
      ['release', release],
      ['agent', agent],
      ['action', action],
      ['resource', resource],
      ...requestFacts(request),
      ['revision', revision?.toString()],
      ['permitted', formatTime(permittedAt)],
      [expired ? 'expired' : 'expires', formatDeadline(expires_at)],
    ],
    remarks: [
      ...(expired ? ['', `It has expired: ${EVIDENCE_ONLY}`] : []),
      ...(retired
        ? ['', `It is signed with keys that have since been retired: ${EVIDENCE_ONLY}`]
        : []),
    ],
  };
}
