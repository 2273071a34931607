import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { orderRecovery, recoveryOutcome } from '@aegis/cell';
import { generateSigningKey, privateKeyToPem } from '@aegis/evidence';
import { renameDurably, saveFile } from '@aegis/ledger/files';
import { startDetached } from '../cell/detached.ts';
import { existingCell } from '../cell/folder.ts';
import { ensureRunning } from '../cell/running.ts';
import { checkName } from '../configuring.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { toCliError } from '../failure.ts';
import type { Result } from '../terminal/output.ts';
import { facts, indent, styled } from '../terminal/text.ts';
import { readPolicy } from './policy.ts';

const OUTCOME_WITHIN_MS = 15_000;
const POLL_MS = 50;

export async function recover(
  context: Context,
  operator: string,
  flags: { policy?: string },
): Promise<Result> {
  checkName(operator);
  const policy = flags.policy === undefined ? undefined : await readPolicy(flags.policy);
  const keyFile = existingCell(context).keyFile(operator);
  const key = generateSigningKey();
  const stem = `${keyFile}.${Date.now()}`;
  const newFile = `${stem}.new`;
  // Saved before it is ordered, so that the cell never gets a key that nobody has.
  saveFile(newFile, privateKeyToPem(key));
  const id = await orderRecovery(context.dir, { operator, key: key.publicKey, policy }).catch(
    (error: unknown) => {
      rmSync(newFile);
      throw stopFirst(context, error);
    },
  );

  const { refusal } = await carryOut(context.dir, id).catch((error: unknown) => {
    const { code, message } = toCliError(error);
    throw new CliError(code, message, {
      lines: [`The order stands. Once the cell runs, rename ${newFile} to ${keyFile}.`],
    });
  });
  if (refusal !== undefined) {
    rmSync(newFile);
    throw new CliError('denied', `the recovery was refused: ${refusal}`, {
      hint: `The cell is running, and no key has changed. Before you try again: ${context.suggest('down')}`,
    });
  }

  const oldFile = existsSync(keyFile) ? `${stem}.old` : undefined;
  if (oldFile) renameDurably(keyFile, oldFile);
  renameDurably(newFile, keyFile);
  return {
    json: {
      recovered: true,
      operator,
      public_key: key.publicKey,
      key_file: keyFile,
      old_key_file: oldFile,
    },
    text: [
      [
        styled('green', '✓ '),
        `The cell is running, and ${operator} has a new key in place of any other.`,
      ],
      ...indent(
        facts([
          ['public key', key.publicKey],
          ['private key', keyFile],
          ['old key file', oldFile],
        ]),
      ),
    ],
  };
}

async function carryOut(dir: string, id: string): Promise<{ refusal?: string }> {
  await ensureRunning(dir, startDetached);
  for (const giveUpMs = performance.now() + OUTCOME_WITHIN_MS; performance.now() < giveUpMs;) {
    const outcome = recoveryOutcome(dir, id);
    if (outcome) return outcome;
    await sleep(POLL_MS);
  }
  throw new CliError('unavailable', 'the signers have not carried out the recovery yet');
}

export function stopFirst({ suggest }: Context, error: unknown): CliError {
  const failure = toCliError(error);
  if (failure.code !== 'already_running') return failure;
  return new CliError('conflict', failure.message, { hint: `To stop it: ${suggest('down')}` });
}
