import { cellPaths } from '@aegis/cell';
import { compilePolicy, PolicyError } from '@aegis/policy';
import { POLICY_RESOURCE, type PolicyDocument } from '@aegis/protocol';
import type { WaitFlags } from '../asking.ts';
import { existingCell } from '../cell/folder.ts';
import { configure, readEntry, unchanged } from '../configuring.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { nameOf, readText } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';

export async function show(context: Context): Promise<Result> {
  const { document, revision } = await withClient(context, (client) =>
    readEntry<PolicyDocument>(client, POLICY_RESOURCE),
  );
  if (!document) throw new CliError('forbidden', `${context.identity} may not read the policy`);
  const { source } = document;
  return { json: { source, revision }, text: source.trimEnd().split('\n'), verbatim: source };
}

export async function check({ dir }: Context, file = cellPaths(dir).policyFile): Promise<Result> {
  const { ownLenses } = compilePolicy(await readPolicy(file));
  const needs = ownLenses.map(
    (lens) => `It needs a lens of your own named ${lens}: aegis lens add ${lens}`,
  );
  return {
    json: { valid: true, problems: [], ...(needs.length > 0 && { lenses: ownLenses }) },
    text: [[styled('green', '✓ '), `${nameOf(file)} is a valid policy.`], ...needs],
  };
}

export async function apply(
  context: Context,
  file = existingCell(context).policyFile,
  { wait }: WaitFlags,
): Promise<Result> {
  const source = await readPolicy(file);
  return withClient(context, async (client) => {
    const entry = await readEntry<PolicyDocument>(client, POLICY_RESOURCE);
    if (entry.document?.source === source)
      return unchanged(entry, 'That policy is in force already');
    const title = `apply ${nameOf(file)}`;
    return configure(context, client, entry, { title, document: { source }, wait });
  });
}

export async function readPolicy(file: string): Promise<string> {
  // A new version voids open votes, so an editor's line endings must not make one.
  const source = (await readText(file)).replace(/\r\n?/g, '\n');
  try {
    compilePolicy(source);
    return source;
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    const { problems } = error;
    const name = nameOf(file);
    throw new CliError('invalid_policy', `${name} has ${countOf(problems.length, 'mistake')}`, {
      lines: problems.map(({ line, column, message }) => `${name}:${line}:${column}: ${message}`),
      fields: { valid: false, problems },
    });
  }
}
