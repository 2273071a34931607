import { isoTime, mayAudit, type Answers, type Identity } from '@aegis/protocol';
import type { Call, Handler, Parts } from '../call.ts';

const LISTED = 1000;
/** Below the time that a client waits for any reply. */
const PLANNING_TIMEOUT_MS = 4000;

export const controls: Handler<'controls'> = (_, { cell }) => ({
  answer: () => {
    const { freezes, holds, revocations, tags } = cell.controls;
    return {
      revision: cell.state.versions.revision,
      freezes: [...freezes.values()].map(({ id, scope, by, at, reason }) => ({
        id,
        scope,
        by,
        at,
        reason,
      })),
      holds: [...holds.values()],
      revocations: [...revocations.values()].slice(-LISTED),
      tags: [...tags.entries()].slice(-LISTED).map(([name, { revision, timeMs }]) => ({
        name,
        revision,
        at: isoTime(timeMs || (cell.past.revisions.get(revision)?.timeMs ?? 0)),
      })),
      lineage: cell.roster.lineage(),
    };
  },
});

export const leases: Handler<'leases'> = ({ request, visit }, { custody }) => ({
  answer: () =>
    custody.call('leases', { ...request, agent: ownOnly(visit.identity) ?? request.agent }),
});

export const tethers: Handler<'tethers'> = ({ request, visit }, { bus }) => ({
  answer: () => bus.call('tether', 'tethers', { ...request, agent: ownOnly(visit.identity) }),
});

export const plan: Handler<'plan'> = (call, parts) => ({
  answer: async () => {
    const page = await askRollback(call, parts);
    // A plan must be possible without custody; it then says that the leases are unknown.
    if (!call.request.offset)
      page.leases = await parts.custody.call('undone', page.operation).catch(() => undefined);
    return page;
  },
});

export const diff: Handler<'diff'> = (call, parts) => ({ answer: () => askRollback(call, parts) });

export const log: Handler<'log'> = (call, parts) => ({ answer: () => askRollback(call, parts) });

export const nextKey: Handler<'next_key'> = ({ request: { service } }, { bus }) => ({
  answer: () => bus.call(service, 'next_key', {}),
});

function askRollback<Kind extends 'plan' | 'diff' | 'log'>(
  { request }: Call<Kind>,
  { bus, runtime }: Parts,
): Promise<Answers[Kind]> {
  const [height] = runtime.chains.head('signer-aegis');
  return bus.call('rollback', request.kind, { query: request, height }, PLANNING_TIMEOUT_MS);
}

function ownOnly(identity: Identity): string | undefined {
  return mayAudit(identity) ? undefined : identity.name;
}
