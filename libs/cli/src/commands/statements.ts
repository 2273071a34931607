import { isObject, parseStrictJson, sha256 } from '@aegis/evidence';
import { BOUNDS, type StatementTarget } from '@aegis/protocol';
import type { AegisClient, StatementDraft } from '@aegis/sdk';
import { MAX_ITEM_BYTES } from '@aegis/verifier';
import { REPORT_FORMAT, reportText } from '@aegis/verifier/export';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { readParsed, readText, STDIN } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { statementLines } from '../views/statements.ts';
import { readAttachments } from './release.ts';

interface Flags extends Pick<StatementDraft, 'decision'> {
  attach?: string[];
}

export async function file(
  type: StatementDraft['type'],
  context: Context,
  target: string,
  words: string,
  { attach, decision }: Flags,
): Promise<Result> {
  if (words === STDIN && attach?.includes(STDIN))
    throw new CliError('usage', 'the text and an attachment cannot both come from stdin');
  const id = await idOf(target);
  const text = (words === STDIN ? await readText(STDIN) : words).replaceAll('\r\n', '\n').trim();
  if (text.length > BOUNDS.statementLength) {
    const message = `the text is too long: the limit is ${BOUNDS.statementLength} characters`;
    throw new CliError('too_large', message, { hint: 'Send the rest as a file, with --attach.' });
  }
  const attachments = attach && (await readAttachments(attach));
  const filed = await withClient(context, async (client) =>
    client.evidence.file({
      type,
      against: await targetOf(client, id),
      text,
      decision,
      attachments,
    }),
  );
  return {
    json: filed,
    text: [
      [styled('green', '✓ '), `The ${type} is on the ledger.`],
      '',
      ...statementLines([filed]),
    ],
  };
}

export async function list(context: Context, target: string): Promise<Result> {
  const id = await idOf(target);
  const statements = await withClient(context, (client) => client.evidence.statements(id));
  return {
    json: statements,
    text: statements.length > 0 ? statementLines(statements) : [`Nothing is filed against ${id}.`],
  };
}

/** An id or a hash as given, or else the hash of the report in that file, whatever an editor did to its white space. */
async function idOf(target: string): Promise<string> {
  if (/^(?:[0-9a-f]{32}){1,2}$/i.test(target)) return target.toLowerCase();
  const hint = "Give an id of 32 hex digits, or an audit report's .json file or SHA-256.";
  const report = await readParsed(target, parseStrictJson, MAX_ITEM_BYTES).catch(
    (error: unknown) => {
      throw error instanceof CliError ? new CliError('bad_file', error.message, { hint }) : error;
    },
  );
  if (isObject(report) && report.format === REPORT_FORMAT) return sha256(reportText(report));
  throw new CliError('bad_file', `${target} is not an audit's report`, { hint });
}

async function targetOf({ evidence }: AegisClient, id: string): Promise<StatementTarget> {
  if (id.length === 64) return { type: 'report', id };
  const isStatement = (await evidence.statements(id)).some((statement) => statement.id === id);
  return { type: isStatement ? 'statement' : 'release', id };
}
