import * as z from 'zod';
import type { LoggedRelease } from '@aegis/protocol';
import type { ContextTool } from './serve.ts';

const RELEASES_SHOWN = 10;

const input = z.object({
  // Required, so that an incident, which has no agent, is not shown everybody's releases.
  agent: z.string().min(1),
  action: z.string().optional(),
  resource: z.string().describe('at or under this name').optional(),
});

type Filter = z.infer<typeof input>;

/** The latest releases like a given one. It leaves out their params, which a model need not see. */
export function historyTool(
  search: (query: Filter & { limit: number }) => Promise<{ releases: LoggedRelease[] }>,
): ContextTool<Filter> {
  return {
    name: 'past_releases',
    description: "How the requester's latest releases ended in this cell, by action or resource.",
    input,
    async answer(filter) {
      const { releases } = await search({ ...filter, limit: RELEASES_SHOWN });
      if (releases.length === 0) return 'No earlier release matches.';
      const rows = releases.map(({ at, agent, action, resource, outcome, reasons }) =>
        JSON.stringify([at, agent, action, resource, outcome, ...reasons.slice(0, 1)]),
      );
      return ['Newest first: time, agent, action, resource, outcome, reason', ...rows].join('\n');
    },
  };
}
