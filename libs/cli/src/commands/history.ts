import { describeProblem, POLICY_RESOURCE, tagName, type LogEntry } from '@aegis/protocol';
import { askFor, type WaitFlags } from '../asking.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { optionalPoint, parsePoint } from '../points.ts';
import { checkResource } from '../scope.ts';
import type { Result } from '../terminal/output.ts';
import { indent, jsonLines, styled, type Line } from '../terminal/text.ts';
import { countOf, formatTime } from '../terminal/units.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';
import { differenceLines } from '../views/plan.ts';

export async function diff(
  context: Context,
  from: string,
  to: string | undefined,
  { prefix }: { prefix?: string },
): Promise<Result> {
  const [start, end] = [parsePoint(from), optionalPoint(to)];
  const found = await withClient(context, (client) =>
    client.history.diff(start, { to: end, prefix }),
  );
  return {
    json: found,
    text: [
      `From revision ${found.from} to ${found.to}: ${countOf(found.changes.length, 'change')}.`,
      ...found.changes.flatMap(differenceLines),
    ],
  };
}

export async function versions(context: Context, resource: string): Promise<Result> {
  checkResource(resource);
  const found: LogEntry[] = [];
  await withClient(context, async (client) => {
    for await (const version of client.history.log(resource)) found.push(version);
  });
  return {
    json: found,
    text: [`${resource} has ${countOf(found.length, 'version')}.`, ...found.flatMap(versionLines)],
  };
}

export function tag(
  context: Context,
  name: string,
  flags: WaitFlags & { at?: string },
): Promise<Result> {
  const { error } = tagName.safeParse(name);
  if (error) throw new CliError('usage', `"${name}" is not a tag: ${describeProblem(error)}`);
  const at = optionalPoint(flags.at);
  return withClient(context, async (client) => {
    // Only the revision is wanted, so the prefix is one that keeps the answer small.
    const { revision } = await client.state({ at, prefix: POLICY_RESOURCE });
    const release = await askFor(context, flags, (options) =>
      client.history.tag(name, revision, options),
    );
    return {
      json: { ...releaseJson(release), tag: name, revision },
      text: [
        ...outcomeLines(release, styled('bold', `tag revision ${revision} as ${name}`)),
        ...nextSteps(context, release),
      ],
      exitCode: exitCodeOf(release),
    };
  });
}

function versionLines({ revision, at, agent, action, release, document }: LogEntry): Line[] {
  return [
    '',
    [
      styled('bold', `Revision ${revision}`),
      `  ${action} by ${agent}  `,
      styled('dim', `${formatTime(at)}${release ? `  release ${release}` : ''}`),
    ],
    ...indent(document === undefined ? [styled('red', 'deleted')] : jsonLines(document)),
  ];
}
