import type { Action } from './log.ts';
import type { Permit } from './permits.ts';

export interface Matching {
  /** Actions and failed attempts that no permit excuses, with the reason. */
  unexcused: Map<Action, string>;
  /** Permits under which something was done or tried. */
  used: Set<Permit>;
}

/**
 * A permit excuses one action on each of its names, and a lease any number. A failed attempt uses nothing up.
 * @param actions In order of time.
 * @param permits By id.
 */
export function match(
  actions: readonly Action[],
  permits: ReadonlyMap<string, Permit>,
  toleranceMs: number,
): Matching {
  const matching: Matching = { unexcused: new Map(), used: new Set() };
  const groups = new Map<string, { actions: Action[]; permits: Permit[] }>();
  for (const action of actions) {
    const key = keyOf(action, action.resource);
    const group = groups.get(key) ?? { actions: [], permits: [] };
    groups.set(key, group);
    group.actions.push(action);
  }
  for (const permit of permits.values())
    for (const name of permit.names) groups.get(keyOf(permit, name))?.permits.push(permit);
  for (const group of groups.values()) {
    group.permits.sort((one, other) => one.fromMs - other.fromMs);
    new Group(group.permits, toleranceMs, matching).match(group.actions, permits);
  }
  return matching;
}

function keyOf({ agent, action }: Action | Permit, resource: string): string {
  return JSON.stringify([agent, action, resource]);
}

/** The permits for one agent, action and resource, in order of their start. */
class Group {
  private readonly unused: Set<Permit>;

  constructor(
    private readonly permits: readonly Permit[],
    private readonly toleranceMs: number,
    private readonly matching: Matching,
  ) {
    this.unused = new Set(permits);
  }

  match(actions: readonly Action[], byId: ReadonlyMap<string, Permit>): void {
    const { unexcused } = this.matching;
    const own = new Set(this.permits);
    for (const action of actions) {
      if (action.release === undefined) continue;
      const permit = byId.get(action.release.toLowerCase());
      if (!permit) unexcused.set(action, 'the release that it names has no permit');
      else if (!own.has(permit))
        unexcused.set(
          action,
          `the release that it names lets ${permit.agent} do ${permit.action} on ${permit.resource}`,
        );
      else this.matchNamed(action, permit);
    }

    const unnamed = actions.filter(({ release }) => release === undefined);
    const done = unnamed.filter(({ failed }) => !failed);
    const leased = this.during(
      done,
      this.permits.filter(({ isLeased }) => isLeased),
    );
    // Those that no lease covers choose first. The rest only show which permits came to something.
    const left = this.assign(done.filter((action) => !leased.has(action)));
    this.assign([...leased]);
    const tried = this.assign(unnamed.filter(({ failed }) => failed));
    const inTime = this.during(unnamed, this.permits);
    const missed =
      this.permits.length > 0 ? 'no permit or lease for it was valid at that time' : 'no permit';
    for (const action of left)
      unexcused.set(
        action,
        inTime.has(action) ? 'each permit for it was used by another action' : missed,
      );
    for (const action of tried) if (!inTime.has(action)) unexcused.set(action, missed);
  }

  private matchNamed(action: Action, permit: Permit): void {
    const { unexcused, used } = this.matching;
    if (this.during([action], [permit]).size === 0) {
      unexcused.set(
        action,
        `the ${permit.isLeased ? 'lease' : 'permit'} that it names was not valid at that time`,
      );
    } else if (action.failed || this.unused.delete(permit) || permit.isLeased) used.add(permit);
    else unexcused.set(action, 'the permit that it names was used by another action');
  }

  /** The actions that fall within any of these permits. */
  private during(actions: readonly Action[], permits: readonly Permit[]): Set<Action> {
    const started = this.starter(permits);
    let toMs = -Infinity;
    return new Set(
      actions.filter(({ timeMs }) => {
        for (const permit of started(timeMs)) toMs = Math.max(toMs, permit.toMs);
        return timeMs <= toMs + this.toleranceMs;
      }),
    );
  }

  /** Gives each action the unused permit that ends first, which excuses the most. Returns those that got none. */
  private assign(actions: readonly Action[]): Action[] {
    const started = this.starter([...this.unused]);
    const byEnd: Permit[] = [];
    let passed = 0;
    return actions.filter(({ timeMs }) => {
      for (const permit of started(timeMs)) {
        const place =
          byEnd.findLastIndex(({ toMs }, index) => index < passed || toMs <= permit.toMs) + 1;
        byEnd.splice(place, 0, permit);
      }
      for (let permit; (permit = byEnd[passed]);) {
        passed++;
        if (timeMs > permit.toMs + this.toleranceMs) continue;
        this.unused.delete(permit);
        this.matching.used.add(permit);
        return false;
      }
      return true;
    });
  }

  /** Gives, for rising times, the permits that have started since the last call. */
  private starter(permits: readonly Permit[]): (timeMs: number) => Permit[] {
    let next = 0;
    return (timeMs) => {
      const first = next;
      while ((permits[next]?.fromMs ?? Infinity) - this.toleranceMs <= timeMs) next++;
      return permits.slice(first, next);
    };
  }
}
