import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { BOUNDS, type StatementTarget } from '@aegis/protocol';
import type { AegisClient, StatementDraft } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { fileError } from '../files.ts';
import { readText, STDIN } from '../input.ts';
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

/** An id or a hash as given, or else the hash of the file of that name. */
async function idOf(target: string): Promise<string> {
  if (/^(?:[0-9a-f]{32}){1,2}$/i.test(target)) return target.toLowerCase();
  const hash = createHash('sha256');
  await pipeline(createReadStream(target), hash).catch((error: unknown) => {
    throw new CliError('bad_file', fileError('read', target, error).message, {
      hint: "Give an id of 32 hex digits, or a report's file or SHA-256.",
    });
  });
  return hash.digest('hex');
}

async function targetOf({ evidence }: AegisClient, id: string): Promise<StatementTarget> {
  if (id.length === 64) return { type: 'report', id };
  const isStatement = (await evidence.statements(id)).some((statement) => statement.id === id);
  return { type: isStatement ? 'statement' : 'release', id };
}
