import type { AegisClient, ReleaseFilter } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { parsePoint } from '../points.ts';
import { checkResource } from '../scope.ts';
import { printJsonLine, wantsJson, type Result } from '../terminal/output.ts';
import { printLines } from '../terminal/stream.ts';
import { styled, table } from '../terminal/text.ts';
import { LOG_HEADINGS, loggedCells } from '../views/past.ts';

const LISTED = 50;
const LISTED_BEFORE_FOLLOWING = 10;

interface Flags extends Pick<ReleaseFilter, 'agent' | 'action' | 'resource' | 'outcome'> {
  since?: string;
  until?: string;
  limit?: number;
  before?: number;
  after?: number;
  follow?: true;
}

export async function log(
  context: Context,
  name: string | undefined,
  flags: Flags,
): Promise<Result | undefined> {
  if (name !== undefined) {
    const [flag] = Object.keys(flags);
    if (flag === undefined) return (await import('./history.ts')).versions(context, name);
    throw new CliError('usage', `--${flag} does not go with a resource's versions`, {
      hint: `To list the releases on it, write --resource ${name}.`,
    });
  }
  const { agent, action, resource, outcome, before, after, limit = LISTED } = flags;
  if (resource !== undefined) checkResource(resource);
  if (flags.follow && outcome === 'pending')
    throw new CliError('usage', '--follow shows releases as they end, so never a pending one');
  const times = { since_ms: timeOf(flags.since), until_ms: timeOf(flags.until) };
  const filter = { agent, action, resource, outcome, ...times };
  if (flags.follow) return withClient(context, (client) => follow(client, filter, flags));

  const found = await withClient(context, (client) =>
    client.past.releases({ ...filter, before, after, limit }),
  );
  const { releases, next } = found;
  const more = `There are more: add --${after === undefined ? 'before' : 'after'} ${next ?? ''}`;
  return {
    json: found,
    text: [
      ...(releases.length > 0
        ? table([LOG_HEADINGS, ...releases.map(loggedCells)])
        : ['No release matches.']),
      ...(next === undefined ? [] : [styled('dim', more)]),
    ],
  };
}

async function follow(
  client: AegisClient,
  filter: ReleaseFilter,
  flags: Flags,
): Promise<undefined> {
  const { limit = LISTED_BEFORE_FOLLOWING } = flags;
  let { after } = flags;
  if (after === undefined) {
    const { releases, through } = await client.past.releases({ ...filter, limit });
    after = (releases.at(-1)?.cursor ?? through + 1) - 1;
  }
  for await (const release of client.past.follow(filter, { after })) {
    const printed = wantsJson ? printJsonLine(release) : printLines(table([loggedCells(release)]));
    if (!(await printed)) break;
  }
}

function timeOf(typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  const point = parsePoint(typed);
  if ('time_ms' in point) return point.time_ms;
  throw new CliError('usage', `"${typed}" is not a time`, {
    hint: 'Write one as "2027-01-02 14:05" or "10m ago".',
  });
}
