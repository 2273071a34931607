import type { PendingRelease } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { facts, headings, table, type Line } from '../terminal/text.ts';
import { formatFromNow } from '../terminal/units.ts';

export async function pending(context: Context): Promise<Result> {
  const { suggest } = context;
  const releases = await withClient(context, (client) => client.pending());
  if (releases.length === 0) return { json: releases, text: ['No release is waiting for people.'] };
  return {
    json: releases,
    text: [
      ...table([
        headings('RELEASE', 'ASKED', 'EXPIRES', 'AGENT', 'ACTION', 'RESOURCE'),
        ...releases.map(row),
      ]),
      '',
      ...facts([
        ['To look:', suggest('show RELEASE')],
        ['To decide:', suggest('approve RELEASE'), suggest('reject RELEASE')],
      ]),
    ],
  };
}

function row({ id, agent, action, resource, requested_at, expires_at }: PendingRelease): Line[] {
  return [id, formatFromNow(requested_at), formatFromNow(expires_at), agent, action, resource];
}
