import { configResource } from '@aegis/protocol';
import type { LeaseQuery, LeaseView } from '@aegis/sdk';
import { checkName, readEntry } from '../configuring.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import type { Result } from '../terminal/output.ts';
import { headings, table } from '../terminal/text.ts';
import { formatDuration, formatFromNow, formatTime } from '../terminal/units.ts';
import { leaseTable, NO_RECALL, secretLines, secretsAmong } from '../views/leases.ts';

interface Holder {
  agent: string;
  leases: number;
  live: number;
  first_at: string;
  last_at: string;
}

export async function leases(context: Context, query: LeaseQuery): Promise<Result> {
  const found = await withClient(context, (client) => client.controls.leases(query));
  if (found.length === 0)
    return { json: found, text: [`There is no ${query.all ? '' : 'live '}lease.`] };
  return { json: found, text: [...leaseTable(found), ...secretLines(secretsAmong(found))] };
}

export async function tethers(context: Context): Promise<Result> {
  const found = await withClient(context, (client) => client.controls.tethers());
  if (found.length === 0) return { json: found, text: ['There is no live tether.'] };
  const rows = found.map(({ id, agent, instance = '-', opened_at, silent_ms, ttl_ms }) => [
    id,
    agent,
    instance,
    formatFromNow(opened_at),
    `${formatDuration(silent_ms)} of ${formatDuration(ttl_ms)}`,
  ]);
  return {
    json: found,
    text: table([headings('TETHER', 'AGENT', 'INSTANCE', 'OPENED', 'SILENT'), ...rows]),
  };
}

export function holders(context: Context, name: string): Promise<Result> {
  checkName(name);
  return withClient(context, async (client) => {
    const all = await client.controls.leases({ all: true, credential: name });
    const found = holdersOf(all.filter(({ recallable }) => !recallable));
    if (found.length > 0) {
      const rows = found.map(({ agent, leases, live, first_at, last_at }) => [
        agent,
        `${leases}`,
        `${live}`,
        formatTime(first_at),
        formatTime(last_at),
      ]);
      return {
        json: found,
        text: [
          ...table([headings('AGENT', 'LEASES', 'LIVE', 'FIRST', 'LAST'), ...rows]),
          '',
          ...NO_RECALL,
        ],
      };
    }
    // A mistyped name must not read as a secret that nobody has had.
    const { document } = await readEntry<{ backend: string }>(
      client,
      configResource('credentials', name),
    );
    if (document?.backend === 'secret')
      return { json: found, text: [`Nobody has leased ${name}.`] };
    throw new CliError('not_found', `${context.identity} sees no secret named ${name}`, {
      hint: `See the names: ${context.suggest('secret list')}`,
    });
  });
}

function holdersOf(leases: LeaseView[]): Holder[] {
  const byAgent = new Map<string, Holder>();
  const oldestFirst = leases.toSorted(
    (one, other) => Date.parse(one.granted_at) - Date.parse(other.granted_at),
  );
  for (const { agent, status, granted_at } of oldestFirst) {
    const holder = byAgent.get(agent) ?? {
      agent,
      leases: 0,
      live: 0,
      first_at: granted_at,
      last_at: granted_at,
    };
    holder.leases++;
    if (status !== 'ended') holder.live++;
    holder.last_at = granted_at;
    byAgent.set(agent, holder);
  }
  return [...byAgent.values()];
}
