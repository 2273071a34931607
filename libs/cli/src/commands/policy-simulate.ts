import { simulate, type Change, type ChangeKind } from '@aegis/audit/simulate';
import { compilePolicy } from '@aegis/policy';
import type { Context } from '../context.ts';
import { EXIT } from '../errors.ts';
import { replayLedger, timeFlag, type LedgerFlags } from '../replaying.ts';
import type { Result } from '../terminal/output.ts';
import { indent, styled, type Line } from '../terminal/text.ts';
import { countOf, formatTime } from '../terminal/units.ts';
import { listing } from '../views/listing.ts';
import { readPolicy } from './policy.ts';

const TITLES: Record<ChangeKind, string> = {
  now_denied: 'Permitted, and would be denied',
  now_permitted: 'Not permitted, and would be',
  now_needs_people: 'Would now wait for people',
  no_longer_needs_people: 'Would no longer need people',
  unknown: 'Would need a lens that was not asked',
};

export async function simulateCommand(
  context: Context,
  file: string,
  flags: LedgerFlags & { since?: string },
): Promise<Result> {
  const draft = compilePolicy(await readPolicy(file));
  const found = await replayLedger(
    context,
    flags,
    simulate(draft, timeFlag('--since', flags.since)),
  );
  const { compared, changes, still_open, cannot_know } = found;
  if (compared === 0)
    return {
      json: found,
      text: ['No release has ended in that time, so nothing was compared.'],
      exitCode: EXIT.denied,
    };
  return {
    json: found,
    text: [
      styled(
        'bold',
        `The draft decides ${changes.length} of ${countOf(compared, 'release')} otherwise.`,
      ),
      ...(still_open > 0 ? [`Still open, and not compared: ${still_open}.`] : []),
      ...Object.entries(TITLES).flatMap(([kind, title]) =>
        listing(
          title,
          changes.filter((change) => change.kind === kind),
          rowOf,
        ),
      ),
      '',
      styled('dim', 'What this cannot know:'),
      ...indent(cannot_know.map((text) => styled('dim', text))),
    ],
  };
}

function rowOf({ id, at, agent, action, resource, was, draft }: Change): Line[] {
  return [
    id,
    formatTime(at),
    `${agent} ${action} ${resource}`,
    `was ${was.outcome}`,
    draft.reasons[0] ?? `rule ${draft.rules.join(', ')}`,
  ];
}
