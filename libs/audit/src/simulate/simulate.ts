import type { Policy } from '@aegis/policy';
import { isoTime, MemoryStore, type Release, type Store } from '@aegis/protocol';
import type { Replay, Watch } from '../replay.ts';
import type { Change, ChangeKind } from './compare.ts';
import { Retrial } from './retrial.ts';
import { Trial, underPolicy } from './trial.ts';

export interface Simulation {
  /** Releases that have ended, and were asked for in the time given. */
  compared: number;
  still_open: number;
  counts: Record<ChangeKind, number>;
  /** In the order of their endings. */
  changes: Change[];
  cannot_know: string[];
}

const CANNOT_KNOW = [
  'How people would vote. Votes that were cast count again; a release that would wait for more draws on budgets only if it was in fact permitted.',
  'What agents would have done after another answer, and what a changed state would have meant for if_revision.',
  'Requests that were refused at the door, since the ledger does not hold them.',
];
const RANGE =
  'What was spent of each budget, and what each agent had done, before this range began.';

/** Judges each release again under the draft, with the identities and the time that it had. */
export function simulate(draft: Policy, sinceMs = -Infinity): Watch<Simulation> {
  return (replay) => {
    const { cell } = replay;
    const isRange = cell.state.configuration.policySource !== '';
    const trials = {
      before: new Trial(cell, storeApart(replay, 'before')),
      draft: new Trial(underPolicy(cell, draft), storeApart(replay, 'draft')),
    };
    const open = new Map<string, Retrial>();
    const follow = (release: Release): void =>
      void open.set(release.id, new Retrial(trials, release));
    const isWanted = ({ origin }: Release): boolean => origin.recordedMs >= sinceMs;
    const counts = {
      now_denied: 0,
      now_permitted: 0,
      now_needs_people: 0,
      no_longer_needs_people: 0,
      unknown: 0,
    };
    const changes: Change[] = [];
    let compared = 0;

    for (const release of cell.open.values()) follow(release);
    cell.observe({
      opened: follow,
      touched: (release) => open.get(release.id)?.touch(release),
      ended: (release, ending) => {
        const { id, origin, request } = release;
        const result = open.get(id)?.end(release, ending);
        open.delete(id);
        if (!result || !isWanted(release)) return;
        compared++;
        if (!result.kind) return;
        counts[result.kind]++;
        changes.push({
          kind: result.kind,
          id,
          at: isoTime(origin.recordedMs),
          agent: origin.agent,
          action: request.action,
          resource: request.resource,
          was: { ...result.before, outcome: ending.outcome, reasons: ending.reasons },
          draft: result.draft,
        });
      },
    });
    return {
      finish: () => ({
        compared,
        still_open: [...cell.open.values()].filter(isWanted).length,
        counts,
        changes,
        cannot_know: isRange ? [...CANNOT_KNOW, RANGE] : CANNOT_KNOW,
      }),
    };
  };
}

function storeApart({ store }: Replay, side: string): Store {
  const memory = new MemoryStore();
  return { table: (name) => memory.table(name), archive: (name) => store.notes(`${side}-${name}`) };
}
