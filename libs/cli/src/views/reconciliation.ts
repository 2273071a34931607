import type { ListedAction, Reconciliation } from '@aegis/audit/reconcile';
import { facts, styled, type Line } from '../terminal/text.ts';
import { formatTime } from '../terminal/units.ts';
import { listing } from './listing.ts';

const HEADLINES: Record<Reconciliation['result'], string> = {
  clean: 'The log and the ledger agree.',
  discrepancies: 'The log and the ledger disagree.',
  incomplete: 'Part of the log could not be judged.',
  nothing_compared: 'No action was compared, so nothing is shown to agree.',
};

export function reconciliationLines(found: Reconciliation): Line[] {
  const { result, actions, permits } = found;
  const some = (count: number, what: string): string | undefined =>
    count > 0 ? `${count} ${what}` : undefined;
  return [
    [result === 'clean' ? styled('green', '✓ ') : styled('red', '✗ '), HEADLINES[result]],
    ...facts([
      [
        'span',
        `${formatTime(found.from)} to ${formatTime(found.to)}; clocks may differ by ${found.tolerance_ms / 1000} s`,
      ],
      ['entries', String(found.entries)],
      [
        'actions',
        `${actions.matched} of ${actions.compared} had a permit`,
        some(actions.failed_attempts, 'more failed or were denied'),
        some(actions.beyond_export, 'more are beyond the export'),
      ],
      ['ignored', ...found.ignored.map(({ rule, calls }) => `${calls} ${rule}`)],
      [
        'permits',
        `${permits.used} used`,
        some(permits.reported_only, 'reported on, with no action in this log'),
        some(permits.at_the_edges, 'not judged: also valid outside the span'),
        some(permits.out_of_scope, "not judged: outside the map's scope"),
      ],
      ['note', ...found.notes],
    ]),
    ...listing('Actions with no permit', found.actions_without_permit, actionRow),
    ...listing(
      'Permits with no outcome',
      found.permits_without_outcome,
      ({ id, from, agent, action, resource }) => [
        id,
        formatTime(from),
        `${agent} ${action} ${resource}`,
      ],
    ),
    ...listing('Failed attempts with no permit', found.attempts_without_permit, actionRow),
    ...unreadableLines(found.unreadable),
  ];
}

export function unreadableLines({ count, lines }: Reconciliation['unreadable']): Line[] {
  return listing('Unreadable lines', lines, ({ line, why }) => [`line ${line}`, why], count);
}

function actionRow({ line, at, agent, action, resource, why }: ListedAction): Line[] {
  return [`line ${line}`, formatTime(at), `${agent} ${action} ${resource}`, why];
}
