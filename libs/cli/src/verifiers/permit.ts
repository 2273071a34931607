import { checkPermit } from '@aegis/evidence';
import type { ReleaseRequest } from '@aegis/protocol';
import { readDocument, type Source } from '@aegis/verifier';
import { formatDeadline, formatTime } from '../terminal/units.ts';
import { requestFacts } from '../views/request.ts';
import { refuseCheckpointDemands, requireTrust, type Demands, type Verified } from './verifier.ts';

/** The Cortex key's attestation, and the AEGIS key's permission. */
const EVENTS_IN_A_PERMIT = 2;
const EVIDENCE_ONLY = 'still valid evidence of what was permitted, but no longer good for acting.';

export async function verifyPermitFile(source: Source, demands: Demands): Promise<Verified> {
  const trust = requireTrust(demands, 'a permit');
  refuseCheckpointDemands(demands, 'a permit');
  const permit = checkPermit(await readDocument(source), trust);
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
    checked: [
      "The cell's Cortex key and AEGIS key each signed an event about this exact request.",
      'Both signed under the same configuration, and for the same changes.',
      "The expiry was compared with this machine's clock.",
    ],
    notChecked: [
      'Whether the permit has since been redeemed, revoked or rolled back.',
      'Whether the votes met the policy: aegis audit recomputes that from an export.',
      'Whether the action was carried out, or carried out as requested.',
      'Whether the keys were replaced after the trust file was written.',
    ],
  };
}
