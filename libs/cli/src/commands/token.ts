import { parseStrictJson } from '@aegis/evidence';
import { checkToken } from '@aegis/sdk';
import { existingCell } from '../cell/folder.ts';
import type { Context } from '../context.ts';
import { CliError, EXIT } from '../errors.ts';
import { readConfidential, readParsed } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { facts, indent, styled } from '../terminal/text.ts';
import { formatDeadline } from '../terminal/units.ts';
import { subjectLine } from '../views/request.ts';

export async function check(context: Context): Promise<Result> {
  const connection = await readParsed(existingCell(context).connectionFile, parseStrictJson);
  const token = (await readConfidential('Token')).trim();
  if (token === '') throw new CliError('usage', 'there is no token on stdin');
  const answer = await checkToken(String((connection as { url?: string } | null)?.url), token);
  if (!answer.active) {
    return {
      json: answer,
      text: [
        [styled('red', '✗ not active'), '  its lease has ended, or this cell never issued it'],
      ],
      exitCode: EXIT.denied,
    };
  }
  return {
    json: answer,
    text: [
      [styled('green', '✓ active'), '  for ', subjectLine(answer)].flat(),
      ...indent(
        facts([
          ['agent', answer.agent],
          ['credential', answer.credential],
          ['release', answer.release],
          ['expires', formatDeadline(answer.expires_at)],
        ]),
      ),
    ],
  };
}
