import type { AegisClient } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { optionalPoint } from '../points.ts';
import { printJsonLine, type Result } from '../terminal/output.ts';
import { indent, jsonLines, styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';

interface Flags {
  at?: string;
  prefix?: string;
  watch?: true;
  after?: number;
  epoch?: number;
}

export async function state(context: Context, flags: Flags): Promise<Result | undefined> {
  if (flags.watch) return withClient(context, (client) => watch(client, flags));
  if (flags.after !== undefined) throw new CliError('usage', '--after needs --watch');
  const { prefix } = flags;
  const at = optionalPoint(flags.at);
  const found = await withClient(context, (client) => client.state({ prefix, at }));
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

async function watch(client: AegisClient, { after, epoch, prefix }: Flags): Promise<undefined> {
  for await (const update of client.watchState({ after, epoch, prefix })) {
    if (!(await printJsonLine(update))) break;
  }
}
