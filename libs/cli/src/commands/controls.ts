import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { countOf, formatTime } from '../terminal/units.ts';
import { restrictionLines, section } from '../views/restrictions.ts';

export async function controls(context: Context): Promise<Result> {
  const { revision, freezes, holds, revocations, tags } = await withClient(context, (client) =>
    client.controls.list(),
  );
  const revocationRows = revocations.map(({ target, by, at, reason = '' }) => [
    target.type,
    target.id,
    by,
    formatTime(at),
    reason,
  ]);
  const tagRows = tags.map(({ name, revision, at }) => [name, `${revision}`, formatTime(at)]);
  return {
    json: { revision, freezes, holds, revocations, tags },
    text: [
      `At revision ${revision}: ${countOf(freezes.length, 'freeze')} and ${countOf(holds.length, 'hold')}.`,
      ...restrictionLines('Freezes', freezes),
      ...restrictionLines('Holds', holds),
      ...section('Revocations', ['KIND', 'WHICH', 'BY', 'SINCE', 'REASON'], revocationRows),
      ...section('Tags', ['NAME', 'REVISION', 'TIME'], tagRows),
    ],
  };
}
