import type { CaseHeading, PendingRelease } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { facts, headings, table, type Line } from '../terminal/text.ts';
import { formatFromNow } from '../terminal/units.ts';

export async function pending(context: Context): Promise<Result> {
  const [releases, cases] = await withClient(context, (client) =>
    Promise.all([client.pending(), client.cases.undecided()]),
  );
  const json = [...releases, ...cases];
  if (json.length === 0) return { json, text: ['No release is waiting for people.'] };
  const gap = releases.length > 0 && cases.length > 0 ? [''] : [];
  return { json, text: [...releaseLines(context, releases), ...gap, ...caseLines(context, cases)] };
}

function releaseLines({ suggest }: Context, releases: PendingRelease[]): Line[] {
  if (releases.length === 0) return [];
  return [
    ...table([
      headings('RELEASE', 'ASKED', 'EXPIRES', 'AGENT', 'ACTION', 'RESOURCE'),
      ...releases.map(row),
    ]),
    '',
    ...facts([
      ['To look:', suggest('show RELEASE')],
      ['To decide:', suggest('approve RELEASE'), suggest('reject RELEASE')],
    ]),
  ];
}

function row({ id, agent, action, resource, requested_at, expires_at }: PendingRelease): Line[] {
  return [id, formatFromNow(requested_at), formatFromNow(expires_at), agent, action, resource];
}

function caseLines({ suggest }: Context, cases: CaseHeading[]): Line[] {
  if (cases.length === 0) return [];
  const rows = cases.map(({ id, requested_at, agent, status, place = '' }) => [
    id,
    formatFromNow(requested_at),
    agent,
    status,
    place,
  ]);
  return [
    ...table([headings('CASE WITHOUT A PLAN', 'REPORTED', 'BY', 'STATUS', 'PLACE'), ...rows]),
    '',
    ...facts([
      ['To look:', suggest('show CASE')],
      ['To decide:', suggest('modify CASE …'), suggest('reject CASE')],
    ]),
  ];
}
