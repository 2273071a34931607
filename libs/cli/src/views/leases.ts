import type { LeaseSummary, LeaseView } from '@aegis/protocol';
import { headings, indent, styled, table, type Line } from '../terminal/text.ts';
import { formatFromNow } from '../terminal/units.ts';

export const NO_RECALL = [
  'A stored secret cannot be recalled from those who have leased it, even when the lease ends.',
  'To shut them out, change the secret where it is used.',
];

export function leaseTable(leases: LeaseView[]): Line[] {
  return table([
    headings('LEASE', 'AGENT', 'CREDENTIAL', 'ACTION', 'RESOURCE', 'STATUS'),
    ...leases.map((lease) => [
      lease.id,
      lease.agent,
      lease.credential,
      lease.action,
      lease.resource,
      statusOf(lease),
    ]),
  ]);
}

/** The leases that a stop or a rollback ends. */
export function summaryLines(title: string, { count, sample, secrets }: LeaseSummary): Line[] {
  if (count === 0) return [];
  const rest = count > sample.length ? [`and ${count - sample.length} more`] : [];
  return [
    '',
    styled('bold', `${title}: ${count}`),
    ...indent([...leaseTable(sample), ...rest]),
    ...secretLines(secrets),
  ];
}

export function secretsAmong(leases: LeaseView[]): LeaseSummary['secrets'] {
  const holders = new Map<string, Set<string>>();
  for (const { credential, agent, recallable } of leases) {
    if (!recallable)
      holders.set(credential, (holders.get(credential) ?? new Set<string>()).add(agent));
  }
  return [...holders].map(([credential, agents]) => ({ credential, agents: [...agents].sort() }));
}

export function secretLines(secrets: LeaseSummary['secrets']): Line[] {
  if (secrets.length === 0) return [];
  return [
    '',
    ...NO_RECALL,
    ...indent(
      secrets.map(({ credential, agents }) => [
        styled('yellow', credential),
        ` was given to ${agents.join(', ')}`,
      ]),
    ),
  ];
}

function statusOf({ status, expires_at, reason }: LeaseView): string {
  if (status === 'active') return `active, expires ${formatFromNow(expires_at)}`;
  return reason ? `${status}: ${reason}` : status;
}
