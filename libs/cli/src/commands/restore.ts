import { acceptRestore, restoreLedger, type Restored } from '@aegis/cell';
import { EvidenceError } from '@aegis/evidence';
import { shellWord, type Context } from '../context.ts';
import { CliError } from '../errors.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { facts, styled, type Line } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';
import { stopFirst } from './recover.ts';

export async function restore(
  context: Context,
  { from, yes }: { from?: string; yes?: true },
): Promise<Result> {
  if (!yes) {
    const again = from === undefined ? 'restore' : `restore --from ${shellWord(from)}`;
    throw new CliError(
      'usage',
      'a restore gives up all that the older ledger lacks, and ends every lease',
      { hint: `Nothing was changed. To go ahead: ${context.suggest(`${again} --yes`)}` },
    );
  }
  const { json, text } = await (from === undefined ? accept(context) : rebuild(context, from));
  return {
    json,
    text: [
      ...text,
      '',
      ...facts([
        ['To start it:', context.suggest('up --detach')],
        ['Once checked:', context.suggest('unfreeze')],
      ]),
    ],
  };
}

async function accept(context: Context): Promise<Result> {
  const lostThrough = await acceptRestore(context.dir).catch((error: unknown) => {
    throw stopFirst(context, error);
  });
  return {
    json: { accepted: true, lost_through: lostThrough },
    text: [done('The cell will take the ledger as it is, start frozen and end every lease.')],
  };
}

async function rebuild(context: Context, from: string): Promise<Result> {
  const progress = new Progress('restoring');
  const restored = await restoreLedger(context.dir, from, progress.update)
    .catch((error: unknown) => {
      throw explain(context, from, error);
    })
    .finally(() => progress.end());
  const { messages, lostThrough, attachmentsKept } = restored;
  return {
    json: {
      accepted: true,
      messages,
      lost_through: lostThrough,
      attachments_kept: attachmentsKept,
    },
    text: [
      done(
        `Verified and restored ${countOf(messages, 'message')}. The cell will start frozen and end every lease.`,
      ),
      ...losses(restored),
    ],
  };
}

function losses({ messages, lostThrough, attachmentsKept }: Restored): Line[] {
  return [
    lostThrough > messages
      ? `The cell had reached message ${lostThrough} at least: what followed the copy is lost.`
      : 'Whatever the cell wrote after the copy is lost.',
    ...(attachmentsKept ? [] : ['Attachments were not in the copy, and their store is now empty.']),
    "Stored secrets are not in the copy: they are those in custody's folder.",
  ];
}

function explain(context: Context, from: string, error: unknown): CliError {
  if (error instanceof EvidenceError) {
    return new CliError(
      'ledger_damaged',
      `${from} fails the ${error.check} check: ${error.message}`,
      {
        hint: 'Nothing was restored. Use another copy.',
      },
    );
  }
  const failure = stopFirst(context, error);
  const { code, message } = failure;
  if (code === 'interrupted')
    return new CliError(code, 'the restore was stopped', { hint: 'Run it again.' });
  if (code !== 'not_a_cell' && code !== 'not_a_witness') return failure;
  return new CliError(code, message, {
    hint: "--dir names the cell's folder, put back from its backup, and --from a witness's folder or an export.",
  });
}

function done(sentence: string): Line {
  return [styled('green', '✓ '), sentence];
}
