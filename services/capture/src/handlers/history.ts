import { mayAudit, Refusal, type HistoryAnswers, type HistoryCall } from '@aegis/protocol';
import type { Handler, Parts } from '../call.ts';

/** Below the time that a client waits for any reply. */
const QUERY_TIMEOUT_MS = 4700;

export const HISTORY_HANDLERS: { [Kind in keyof HistoryAnswers]: Handler<Kind> } = {
  releases: ({ request, visit: { identity } }, parts) => ({
    answer: () => {
      if (mayAudit(identity)) return askHistory<'releases'>(request, parts);
      if ((request.agent ?? identity.name) !== identity.name)
        throw new Refusal('forbidden', 'an agent may list only its own releases');
      return askHistory<'releases'>({ ...request, agent: identity.name }, parts);
    },
  }),
  sql: ({ request, visit }, parts) => ({
    answer: () => {
      if (!mayAudit(visit.identity))
        throw new Refusal('forbidden', 'only an operator or an auditor may query the history');
      return askHistory<'sql'>(request, parts);
    },
  }),
};

function askHistory<Kind extends keyof HistoryAnswers>(
  query: HistoryCall<Kind>['query'],
  { bus, runtime }: Parts,
): Promise<HistoryAnswers[Kind]> {
  const heads = Object.entries(runtime.chains.heads());
  const heights = Object.fromEntries(heads.map(([writer, [height]]) => [writer, height]));
  return bus.call('history', query.kind, { query, heights }, QUERY_TIMEOUT_MS);
}
