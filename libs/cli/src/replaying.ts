import { replay, replayExport, type Watch } from '@aegis/audit';
import { EvidenceError } from '@aegis/evidence';
import { LedgerDamage } from '@aegis/protocol';
import { Source } from '@aegis/verifier';
import { readValues } from '@aegis/verifier/export';
import { withLedger } from './auditing.ts';
import type { Context } from './context.ts';
import { CliError } from './errors.ts';
import { parsePoint } from './points.ts';
import { Progress } from './terminal/progress.ts';
import { readDemands } from './verifiers/demands.ts';
import { requireTrust } from './verifiers/verifier.ts';

export interface LedgerFlags {
  export?: string;
  trust?: string;
}

/** Replays the export that the flags name, or else the ledger of the context's cell. */
export async function replayLedger<T>(
  context: Context,
  flags: LedgerFlags,
  watch: Watch<T>,
): Promise<T> {
  if ((flags.export === undefined) !== (flags.trust === undefined)) {
    throw new CliError('usage', '--export and --trust go together', {
      hint: "Give the cell's trust.json, obtained apart from the export; or neither, to read the cell in --dir.",
    });
  }
  if (flags.export === undefined) return replayCell(context, watch);
  const trust = requireTrust(await readDemands(flags), 'an export');
  const progress = new Progress('replaying');
  const source = Source.open(flags.export, { onProgress: progress.update });
  try {
    return (await replayExport(trust, readValues(source), watch)).result;
  } catch (error) {
    if (!(error instanceof EvidenceError || error instanceof LedgerDamage)) throw error;
    throw new CliError('invalid_answer', `${source.name} is not a valid export: ${error.message}`, {
      hint: 'Make one with: aegis export -o FILE',
    });
  } finally {
    source.close();
    progress.end();
  }
}

export function timeFlag(flag: string, typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  const point = parsePoint(typed);
  if ('time_ms' in point) return point.time_ms;
  throw new CliError('usage', `${flag} takes a time, such as 2027-01-02T14:05:00Z or "7d ago"`);
}

function replayCell<T>(context: Context, watch: Watch<T>): Promise<T> {
  const progress = new Progress('replaying', 'messages');
  return withLedger(context, (trust, read) => {
    const messages = (async function* () {
      for await (const message of read()) {
        progress.update(message.sequence);
        yield message;
      }
    })();
    return replay(trust, messages, watch);
  }).finally(() => progress.end());
}
