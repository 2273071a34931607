import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { indent, jsonLines, styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';

interface Flags {
  at?: number;
  prefix?: string;
}

export async function state(context: Context, flags: Flags): Promise<Result> {
  // Prefixes match whole segments, so `prod/` can only mean `prod`.
  const prefix = flags.prefix?.replace(/\/$/, '');
  const found = await withClient(context, (client) =>
    client.state({ prefix, at: flags.at === undefined ? undefined : { revision: flags.at } }),
  );
  const { revision, resources, hash } = found;
  const names = Object.keys(resources).sort();
  const scope = prefix === undefined ? '' : ` under ${prefix}`;
  return {
    json: found,
    text: [
      `Revision ${revision} has ${countOf(names.length, 'resource')}${scope}.`,
      styled('dim', `hash ${hash}`),
      ...names.flatMap((name) => ['', styled('bold', name), ...indent(jsonLines(resources[name]))]),
    ],
  };
}
