import type { Cell } from '../cell.ts';
import type { Opinion } from '../lens.ts';
import type { Release } from '../release.ts';
import { BURST_WINDOW_MS, type Habits } from './habits.ts';

/** What the risk lens says of a release. */
export function riskOpinion(cell: Cell, habits: Habits, release: Release): Opinion {
  const { burst, reach, raiseAt } = cell.state.configuration.policy.risk;
  const { request, origin } = release;
  const signals: string[] = [];
  if (habits.isNovel(release)) {
    signals.push(
      `novelty: ${origin.agent} has never been permitted ${request.action} in this area`,
    );
  }
  if (habits.recentRequests(release) >= burst) {
    signals.push(
      `burst: its requester has asked for ${burst} or more releases within ${BURST_WINDOW_MS / 1000} s`,
    );
  }
  const changed = request.changes?.length ?? 0;
  if (changed >= reach) signals.push(`reach: it changes ${changed} resources`);
  return {
    vote: 'approve',
    reasons: signals,
    raise: signals.length >= raiseAt ? true : undefined,
  };
}
