import type { Decider } from '@aegis/ledger';
import {
  Ballots,
  type Cell,
  type Draft,
  type Opinion,
  type Release,
  type Store,
} from '@aegis/protocol';
import { BURST_WINDOW_MS, Habits } from './habits.ts';

/** Screens each release against its requester's past. It never denies; enough signals raise the tier. */
export class RiskLens implements Decider {
  private readonly ballots: Ballots;
  private readonly habits: Habits;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.ballots = new Ballots(cell, 'risk');
    this.habits = new Habits(store);
    cell.observe({
      opened: (release) => this.habits.noteRequest(release),
      ended: (release, { outcome }) => {
        if (outcome === 'permitted') this.habits.notePermit(release);
      },
    });
  }

  decide(nowMs: number): Iterable<Draft> {
    return this.ballots.cast(nowMs, (release) => this.judge(release));
  }

  private judge(release: Release): Opinion {
    const { burst, reach, raiseAt } = this.cell.state.configuration.policy.risk;
    const { request, origin } = release;
    const signals: string[] = [];
    if (this.habits.isNovel(release)) {
      signals.push(
        `novelty: ${origin.agent} has never been permitted ${request.action} in this area`,
      );
    }
    if (this.habits.recentRequests(release) >= burst) {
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
}
