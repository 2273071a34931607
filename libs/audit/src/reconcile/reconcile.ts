import { isoTime, type Cell } from '@aegis/protocol';
import type { Watch } from '../replay.ts';
import type { Action, Log, Span } from './log.ts';
import type { LogMap } from './map.ts';
import { match } from './matching.ts';
import { Permits, type Permit } from './permits.ts';

export type ListedAction = Omit<Action, 'timeMs' | 'failed'> & { at: string; why: string };

export interface Reconciliation {
  result: 'clean' | 'discrepancies' | 'incomplete' | 'nothing_compared';
  from: string;
  to: string;
  tolerance_ms: number;
  entries: number;
  ignored: { rule: string; calls: number }[];
  unreadable: Log['unreadable'];
  /** `beyond_export` are neither excused nor held against anyone. */
  actions: { compared: number; matched: number; failed_attempts: number; beyond_export: number };
  /** Of those that were valid at some time in the span. `at_the_edges` were valid outside it too. */
  permits: Record<'used' | 'reported_only' | 'at_the_edges' | 'out_of_scope', number>;
  actions_without_permit: ListedAction[];
  /** They had no effect, so they are no discrepancy. */
  attempts_without_permit: ListedAction[];
  permits_without_outcome: (Pick<Permit, 'id' | 'agent' | 'action' | 'resource'> & {
    from: string;
    to: string;
  })[];
  notes: string[];
}

const RANGE =
  'The export is a range, and permits and leases from before it are not known. Start it earlier than the log by the longest lease.';

/**
 * Compares a log that has at least one entry with the ledger.
 * @param isCurrent The ledger is read from the cell after the log was written, so it lacks no later permit.
 */
export function reconcile(log: Log, map: LogMap, isCurrent: boolean): Watch<Reconciliation> {
  const { toleranceMs } = map;
  const named = new Set(log.actions.map(({ release }) => release?.toLowerCase()));
  const reach = {
    fromMs: Math.min(log.span.fromMs, log.actions[0]?.timeMs ?? Infinity) - toleranceMs,
    toMs: log.span.toMs + toleranceMs,
  };
  return (replay) => {
    const isRange = replay.cell.state.configuration.policySource !== '';
    const permits = new Permits(replay, (permit) => overlap(permit, reach) || named.has(permit.id));
    return {
      afterMessage: ({ writer }, block) => {
        if (block && writer === 'signer-aegis')
          permits.advance(Date.parse(block.certificate.issued_at));
      },
      finish: () => {
        const known = {
          fromMs: isRange ? permits.ledger.fromMs : -Infinity,
          toMs: isCurrent ? Infinity : permits.ledger.toMs,
        };
        const { unexcused, used } = match(log.actions, permits.byId, toleranceMs);
        const findings = {
          ...judgeActions(log.actions, unexcused, known),
          ...judgePermits(
            replay.cell,
            [...permits.byId.values()].filter(
              (permit) => used.has(permit) || overlap(permit, log.span),
            ),
            used,
            map,
            {
              fromMs: log.span.fromMs,
              toMs: Math.min(log.span.toMs, isCurrent ? Date.now() : Infinity),
            },
          ),
        };
        const beyond = `The export runs from ${isoTime(permits.ledger.fromMs)} to ${isoTime(permits.ledger.toMs)}. Make a longer one, or narrow the log with --from and --to.`;
        return {
          result: resultOf(findings, log),
          from: isoTime(log.span.fromMs),
          to: isoTime(log.span.toMs),
          tolerance_ms: toleranceMs,
          entries: log.entries,
          ignored: [...log.ignored].map(([rule, calls]) => ({ rule, calls })),
          unreadable: log.unreadable,
          ...findings,
          notes: [
            ...(isRange ? [RANGE] : []),
            ...(findings.actions.beyond_export > 0 ? [beyond] : []),
          ],
        };
      },
    };
  };
}

type ActionFindings = Pick<
  Reconciliation,
  'actions' | 'actions_without_permit' | 'attempts_without_permit'
>;
type PermitFindings = Pick<Reconciliation, 'permits' | 'permits_without_outcome'>;

function judgeActions(
  all: readonly Action[],
  unexcused: ReadonlyMap<Action, string>,
  known: Span,
): ActionFindings {
  const actions = { compared: 0, matched: 0, failed_attempts: 0, beyond_export: 0 };
  const findings: ActionFindings = {
    actions,
    actions_without_permit: [],
    attempts_without_permit: [],
  };
  for (const action of all) {
    const { timeMs, failed, ...shown } = action;
    const why = unexcused.get(action);
    if (why !== undefined && (timeMs < known.fromMs || timeMs > known.toMs)) {
      actions[failed ? 'failed_attempts' : 'beyond_export']++;
      continue;
    }
    actions[failed ? 'failed_attempts' : 'compared']++;
    if (why !== undefined)
      findings[failed ? 'attempts_without_permit' : 'actions_without_permit'].push({
        ...shown,
        at: isoTime(timeMs),
        why,
      });
    else if (!failed) actions.matched++;
  }
  return findings;
}

function judgePermits(
  cell: Cell,
  all: readonly Permit[],
  used: ReadonlySet<Permit>,
  map: LogMap,
  span: Span,
): PermitFindings {
  const permits = { used: 0, reported_only: 0, at_the_edges: 0, out_of_scope: 0 };
  const findings: PermitFindings = { permits, permits_without_outcome: [] };
  for (const permit of all) {
    const { id, agent, action, resource, names, fromMs, toMs } = permit;
    if (used.has(permit)) permits.used++;
    else if (!names.some((name) => map.isInScope(name))) permits.out_of_scope++;
    else if (cell.past.releases.get(id)?.report) permits.reported_only++;
    else if (fromMs < span.fromMs || toMs > span.toMs) permits.at_the_edges++;
    else
      findings.permits_without_outcome.push({
        id,
        agent,
        action,
        resource,
        from: isoTime(fromMs),
        to: isoTime(toMs),
      });
  }
  return findings;
}

function resultOf(
  findings: ActionFindings & PermitFindings,
  { unreadable }: Log,
): Reconciliation['result'] {
  const { actions, actions_without_permit, permits_without_outcome } = findings;
  if (actions_without_permit.length + permits_without_outcome.length > 0) return 'discrepancies';
  if (unreadable.count + actions.beyond_export > 0) return 'incomplete';
  return actions.compared > 0 ? 'clean' : 'nothing_compared';
}

function overlap(one: Span, other: Span): boolean {
  return one.fromMs <= other.toMs && other.fromMs <= one.toMs;
}
