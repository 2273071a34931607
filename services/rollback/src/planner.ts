import { canonicalJson } from '@aegis/evidence';
import { type Decider } from '@aegis/ledger';
import { changedName, isUnder, type Change } from '@aegis/policy';
import {
  CONFIG_ROOT,
  page,
  planRollback,
  Refusal,
  resolvePoint,
  rollbackScopeProblem,
  type Cell,
  type Conflict,
  type Difference,
  type Draft,
  type PlanPage,
  type RequestOf,
  type Rollback,
  type RollbackPlan,
  type Store,
} from '@aegis/protocol';
import { Deeds } from './deeds.ts';

/** Plans a return to an earlier state. It has no say: an operator signs the plan, and the gate judges it. */
export class Planner implements Decider {
  private readonly deeds: Deeds;
  /** A large plan is asked for page by page. */
  private last: { key: string; plan: RollbackPlan } | undefined;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.deeds = new Deeds(cell, store);
  }

  decide(): Draft[] {
    return [];
  }

  /** @throws Refusal */
  plan(query: RequestOf<'plan'>): PlanPage {
    const rollback = this.rollbackFor(query);
    const { revision: from } = resolvePoint(this.cell, {
      revision: query.from ?? this.cell.state.versions.revision,
    });
    const key = canonicalJson([rollback, from]);
    if (this.last?.key !== key)
      this.last = { key, plan: planRollback(this.cell.past, rollback, from) };
    const { changes, conflicts, root } = this.last.plan;
    const { items, next } = page<Change | Conflict, Difference | Conflict>(
      [...conflicts, ...changes],
      query.offset,
      (item) => ('changed_by' in item ? item : this.differenceOf(item, from)),
    );
    return {
      operation: { ...rollback, changes_root: root },
      from,
      changes: items.filter((item): item is Difference => !('changed_by' in item)),
      conflicts: items.filter((item) => 'changed_by' in item),
      cannot_undo: query.offset ? undefined : this.deeds.undoneBy(rollback),
      next,
    };
  }

  private rollbackFor({ to, scope, releases }: RequestOf<'plan'>): Rollback {
    if (releases) {
      if (to ?? scope.agent ?? scope.prefixes)
        throw new Refusal('malformed', 'a rollback of named releases takes no target and no scope');
      return this.rollbackOf(releases);
    }
    const problem = to
      ? rollbackScopeProblem(scope)
      : 'a rollback needs a revision, a time or a tag to return to, or releases to undo';
    if (!to || problem) throw new Refusal('malformed', problem ?? '');
    const { agent } = scope;
    // One that has been removed since is still worth undoing.
    if (
      agent !== undefined &&
      !['agents', 'operators'].some((section) =>
        this.cell.past.revisions.versionAt(`${CONFIG_ROOT}/${section}/${agent}`, Infinity),
      )
    ) {
      throw new Refusal('not_found', `there has never been an agent ${agent}`);
    }
    const { revision, timeMs } = resolvePoint(this.cell, to);
    return { type: 'rollback', revision, since_ms: timeMs, scope };
  }

  private rollbackOf(releases: string[]): Rollback {
    const permits = releases.map((id) => {
      const past = this.cell.past.releases.get(id);
      if (past?.ending.outcome !== 'permitted')
        throw new Refusal('not_found', `no release ${id} was permitted`);
      if (isUnder(past.resource, CONFIG_ROOT)) {
        throw new Refusal(
          'conflict',
          `release ${id} is the cell's own business; to undo a rollback or a policy, roll back to the revision before it`,
        );
      }
      return past;
    });
    const newest = this.cell.state.versions.revision;
    return {
      type: 'rollback',
      revision: Math.min(newest, ...permits.map(({ ending }) => (ending.revision ?? Infinity) - 1)),
      since_ms: Math.min(...permits.map(({ ending }) => ending.timeMs)),
      scope: { prefixes: [...new Set(permits.map(({ resource }) => resource))] },
      releases,
    };
  }

  private differenceOf(change: Change, from: number): Difference {
    const resource = changedName(change);
    const before = this.cell.past.revisions.versionAt(resource, from)?.document;
    return { resource, before, after: 'set' in change ? change.document : undefined };
  }
}
