import { cellPaths } from '@aegis/cell';
import { compilePolicy } from '@aegis/policy';
import { BOUNDS, POLICY_RESOURCE, type PolicyDocument } from '@aegis/protocol';
import type { WaitFlags } from '../asking.ts';
import { existingCell } from '../cell/folder.ts';
import { configure, readEntry, unchanged } from '../configuring.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { nameOf, readText } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { withMistakesNamed } from '../yaml-mistakes.ts';

/** Leaves room for the rest of the request, whether it applies the policy or rolls back to it. */
const MAX_POLICY_BYTES = BOUNDS.requestBytes - 1024;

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
  withMistakesNamed(file, () => compilePolicy(source));
  // The source travels as a JSON string, in which a newline or a quote takes two bytes.
  const bytes = Buffer.byteLength(JSON.stringify(source));
  if (bytes <= MAX_POLICY_BYTES) return source;
  throw new CliError(
    'too_large',
    `${nameOf(file)} is too large to apply: it is ${bytes} bytes as a JSON string, and the limit is ${MAX_POLICY_BYTES}, since a request holds at most ${BOUNDS.requestBytes}`,
    { fields: { valid: false } },
  );
}
