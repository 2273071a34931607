import { findAttachments } from '@aegis/audit';
import { BOUNDS } from '@aegis/protocol';
import type { AegisClient, AttachmentStatus } from '@aegis/sdk';
import { askFor, type WaitFlags } from '../asking.ts';
import { onLedger } from '../auditing.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError, EXIT } from '../errors.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { confirm } from '../terminal/prompt.ts';
import { indent, styled, table, type Line } from '../terminal/text.ts';
import { countOf, formatTime } from '../terminal/units.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';

interface Flags extends WaitFlags {
  release?: string[];
  reason?: string;
  yes?: true;
}

export function erase(context: Context, given: string[], flags: Flags): Promise<Result> {
  const { release: releases = [], reason, yes } = flags;
  if (given.length + releases.length === 0)
    throw new CliError('usage', "say what to erase: attachments' hashes, or --release ID");
  return withClient(context, async (client) => {
    const hashes = [...new Set([...given, ...(await attachmentsOf(client, releases))])];
    if (hashes.length > BOUNDS.scopeItems)
      throw new CliError(
        'too_large',
        `at most ${BOUNDS.scopeItems} attachments are erased at once`,
      );
    const before = await client.evidence.attachments(hashes);
    if (before.every(({ erasure }) => erasure))
      return report(before, { changed: false }, ['All are erased already; nothing was changed.']);

    const what = `erase ${countOf(hashes.length, 'attachment')}`;
    if (!yes && process.stdin.isTTY && !(await confirm(`Really ${what}? It cannot be undone.`)))
      return {
        ...report(before, { changed: false }, ['Nothing was changed.']),
        exitCode: EXIT.denied,
      };
    const { release, attachments } = await askFor(context, flags, (options) =>
      client.evidence.erase(hashes, { reason, ...options }),
    );
    const changed = release.outcome === 'permitted';
    const result = report(attachments, { ...releaseJson(release), changed }, [
      ...outcomeLines(release, styled('bold', what)),
      ...nextSteps(context, release),
    ]);
    return changed ? result : { ...result, exitCode: exitCodeOf(release) };
  });
}

/** Only the ledger knows the records of a release, so this reads all of it. */
async function attachmentsOf(client: AegisClient, releases: string[]): Promise<string[]> {
  if (releases.length === 0) return [];
  // An unknown id is refused before the long read.
  await Promise.all(releases.map((id) => client.show(id)));
  const progress = new Progress('looking for attachments', 'messages');
  const found = await onLedger(client, (trust, read) =>
    findAttachments(trust, read, releases, progress.update),
  ).finally(() => progress.end());
  for (const [id, hashes] of found)
    if (hashes.length === 0) throw new CliError('not_found', `release ${id} has no attachments`);
  return [...found.values()].flat();
}

/** An erasure that the store has not confirmed is still pending. */
function report(attachments: AttachmentStatus[], fields: object, lines: Line[]): Result {
  const rows = attachments.map(({ hash, status, erasure }) => [
    hash,
    status,
    erasure ? `by ${erasure.by}, ${formatTime(erasure.at)}` : '',
  ]);
  return {
    json: { ...fields, attachments },
    text: [...lines, '', ...indent(table(rows))],
    exitCode: attachments.some(({ status }) => status === 'erasing') ? EXIT.pending : EXIT.done,
  };
}
