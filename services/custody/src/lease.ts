import {
  isoTime,
  leaseId,
  type Deed,
  type Holding,
  type LeaseSummary,
  type LeaseView,
} from '@aegis/protocol';

const SAMPLE = 100;
const AGENTS_NAMED = 1000;

/** A permit's claim to a credential. Until it is granted, `expiresMs` is the permit's. */
export interface Lease extends Holding, Deed {
  action: string;
  credential: string;
  /** Of a stored secret; a lease without one is for a token. */
  version: string | undefined;
  /** The requester's key, from the request that both signers attested. */
  sealingKey: string;
  /** Zero if the credential no longer existed. */
  ttlMs: number;
  renewMs: number;
  expiresMs: number;
  /** Counts custody's grants; the stream sequence tells which of its keys minted the token. */
  grant: [ordinal: number, sequence: number, timeMs: number] | undefined;
  /** Why it must end. From then on the credential is refused. */
  doom: string | undefined;
}

export function viewOf(
  release: string,
  lease: Lease,
  status: LeaseView['status'],
  reason = lease.doom,
): LeaseView {
  const { agent, action, resource, credential, tether } = lease;
  return {
    id: leaseId(release),
    release,
    status,
    agent,
    action,
    resource,
    credential,
    recallable: lease.version === undefined,
    tether,
    granted_at: isoTime(lease.grant?.[2] ?? lease.permittedMs),
    expires_at: isoTime(lease.expiresMs),
    reason,
  };
}

export function summarise(
  leases: Iterable<[release: string, Lease]>,
  status: LeaseView['status'],
): LeaseSummary {
  const sample: LeaseView[] = [];
  const holders = new Map<string, Set<string>>();
  let count = 0;
  for (const [release, lease] of leases) {
    if (count++ < SAMPLE) sample.push(viewOf(release, lease, status));
    if (lease.version !== undefined)
      holders.set(
        lease.credential,
        (holders.get(lease.credential) ?? new Set<string>()).add(lease.agent),
      );
  }
  const secrets = [...holders].map(([credential, agents]) => ({
    credential,
    agents: [...agents].slice(0, AGENTS_NAMED),
  }));
  return { count, sample, secrets };
}
