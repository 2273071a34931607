import { canonicalJson } from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import {
  changesRoot,
  isPolicyScope,
  nameOfOperation,
  type Difference,
  type DiffPage,
  type LogEntry,
  type PlanPage,
  type Point,
  type Rollback,
  type Scope,
} from '@aegis/protocol';
import { AegisError } from './errors.ts';
import type { Outbox } from './outbox.ts';
import type { Releaser, WaitOptions } from './releaser.ts';
import type { ReleaseResult } from './results.ts';

export type RollbackTarget =
  /** With `scope.agent`, only that agent's changes since then are undone. */
  { to: Point; scope?: Scope | undefined } | { releases: string[] };

export type Plan = Omit<PlanPage, 'next'>;

export interface RollbackOptions extends WaitOptions {
  /** Also undo what has been written since the plan was made. By default the rollback is then denied. */
  evenIfChanged?: boolean | undefined;
  idempotencyKey?: string | undefined;
}

/** The past of the state, and the way back to it. For operators. */
export class History {
  constructor(
    private readonly outbox: Outbox,
    private readonly releaser: Releaser,
  ) {}

  /** What differs between two points; the second is the present by default. */
  async diff(
    from: Point,
    { to, prefix }: { to?: Point | undefined; prefix?: string | undefined } = {},
  ): Promise<Omit<DiffPage, 'next'>> {
    const pages = await this.outbox.pages({ kind: 'diff', from, to, prefix }, (page, offset) => ({
      from: { revision: page.from },
      to: { revision: page.to },
      offset,
    }));
    return { from: pages[0].from, to: pages[0].to, changes: pages.flatMap((page) => page.changes) };
  }

  /** A resource's versions, newest first. */
  async *log(resource: string): AsyncGenerator<LogEntry> {
    let before: number | undefined;
    do {
      const page = await this.outbox.query({ kind: 'log', resource, before });
      yield* page.versions;
      before = page.next;
    } while (before !== undefined);
  }

  /** Names a revision, for good. */
  tag(name: string, revision: number, options: WaitOptions = {}): Promise<ReleaseResult> {
    const operation = { type: 'tag', name, revision } as const;
    return this.releaser.ask({ ...nameOfOperation(operation), operation, ...options });
  }

  /** What a rollback would change, end and leave alone. It changes nothing. */
  async plan(target: RollbackTarget): Promise<Plan> {
    const query =
      'releases' in target
        ? { scope: {}, releases: target.releases }
        : { scope: target.scope ?? {}, to: target.to };
    const pages = await this.outbox.pages({ kind: 'plan', ...query }, ({ from }, offset) => ({
      from,
      offset,
    }));
    const [{ operation, from, cannot_undo, leases }] = pages;
    const changes = pages.flatMap((page) => page.changes);
    // What is signed is then exactly what was shown.
    if (
      changesRoot(changes.map(changeOf)) !== operation.changes_root ||
      !isFor(operation, target)
    ) {
      throw new AegisError(
        'invalid_answer',
        "the plan's changes are not those that it asks to have signed",
      );
    }
    return {
      operation,
      from,
      changes,
      conflicts: pages.flatMap((page) => page.conflicts),
      cannot_undo,
      leases,
    };
  }

  /** Signs a plan and asks the gate. If permitted it is one revision, and its scope is held until lifted. */
  rollback(
    plan: Plan,
    { evenIfChanged = false, ...options }: RollbackOptions = {},
  ): Promise<ReleaseResult> {
    const operation = evenIfChanged
      ? { ...plan.operation, changes_root: undefined }
      : plan.operation;
    const changes = isPolicyScope(operation.scope) ? plan.changes.map(changeOf) : undefined;
    return this.releaser.ask({ ...nameOfOperation(operation), operation, changes, ...options });
  }
}

function changeOf({ resource, after }: Difference): Change {
  return after === undefined ? { delete: resource } : { set: resource, document: after };
}

function isFor({ scope, releases, revision }: Rollback, target: RollbackTarget): boolean {
  if ('releases' in target) return canonicalJson(releases ?? []) === canonicalJson(target.releases);
  const isAtTarget = !('revision' in target.to) || target.to.revision === revision;
  return isAtTarget && !releases && canonicalJson(scope) === canonicalJson(target.scope ?? {});
}
