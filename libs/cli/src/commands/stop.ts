import { describeScope, leaseId, type RevocationTarget, type StopAnswer } from '@aegis/protocol';
import { checkName } from '../configuring.ts';
import { withClient } from '../connection.ts';
import { shellWord, type Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { scopeOf } from '../scope.ts';
import type { Result } from '../terminal/output.ts';
import { styled, type Line } from '../terminal/text.ts';
import { summaryLines } from '../views/leases.ts';

interface FreezeFlags {
  prefix?: string;
  agent?: string;
  endLeases?: true;
  reason?: string;
}

const HEX_DIGITS = { lease: 32, tether: 32, key: 64 };

export async function freeze(context: Context, flags: FreezeFlags): Promise<Result> {
  const { prefix, agent, endLeases, reason } = flags;
  const scope = scopeOf(prefix, agent);
  const answer = await withClient(context, (client) =>
    client.controls.freeze(scope, { endLeases, reason }),
  );
  const undo = ['unfreeze', prefix && `--prefix ${shellWord(prefix)}`, agent && `--agent ${agent}`];
  return {
    json: { ...answer, frozen: true, scope },
    text: [
      ...stopLines(`Frozen: ${describeScope(scope)}.`, answer),
      ...(endLeases
        ? endedLines(context, answer)
        : ['Live leases go on; --end-leases ends them too.']),
      '',
      `To end the freeze: ${context.suggest(undo.filter(Boolean).join(' '))}`,
    ],
  };
}

export async function revoke(
  context: Context,
  type: RevocationTarget['type'],
  which: string,
  { reason }: { reason?: string },
): Promise<Result> {
  const target = { type, id: idOf(type, which) };
  const answer = await withClient(context, (client) => client.controls.revoke(target, reason));
  return {
    json: { ...answer, target },
    text: [
      ...stopLines(`Revoked for good: ${type} ${target.id}.`, answer),
      ...endedLines(context, answer),
    ],
  };
}

function idOf(type: RevocationTarget['type'], which: string): string {
  if (type === 'agent' || type === 'operator' || type === 'auditor' || type === 'lens') {
    checkName(which);
    return which;
  }
  const prefix = leaseId('');
  const id = (
    type === 'lease' && which.startsWith(prefix) ? which.slice(prefix.length) : which
  ).toLowerCase();
  if (id.length === HEX_DIGITS[type] && /^[0-9a-f]+$/.test(id)) return id;
  throw new CliError(
    'usage',
    `a ${type} is named by ${HEX_DIGITS[type]} hex digits, as "aegis ${type === 'key' ? 'agent list' : `${type}s`}" shows them`,
  );
}

function stopLines(what: string, { recorded, journaled }: StopAnswer): Line[] {
  if (recorded) return [[styled('green', '✓ '), what]];
  return [
    [styled('yellow', '✓ stopped, not yet recorded'), `  ${what}`],
    journaled
      ? 'It is in force, outlasts a restart, and goes on the ledger as soon as that can be written.'
      : styled(
          'yellow',
          'It is in force, but could not be saved. Give it again after any restart.',
        ),
  ];
}

function endedLines({ suggest }: Context, { leases }: StopAnswer): Line[] {
  if (leases) return summaryLines('Leases that it ends', leases);
  return [
    styled('yellow', `Custody did not answer. Check that the leases end: ${suggest('leases')}`),
  ];
}
