import { canonicalJson, type Json } from '@aegis/evidence';
import { isUnder, type Change } from '@aegis/policy';
import type { Cell, PastIndex } from './cell.ts';
import { changesRoot } from './changes-root.ts';
import { CONFIG_ROOT } from './config-names.ts';
import type { Conflict } from './control-answers.ts';
import type { Rollback } from './operations.ts';
import type { Release } from './release.ts';
import type { RevisionIndex, Version } from './revision-index.ts';
import { inScope, isUnderAny } from './scope.ts';

export interface RollbackPlan {
  changes: Change[];
  conflicts: Conflict[];
  root: string;
}

/** A permit, as a rollback needs to know it to tell whether it lies in what is undone. */
export interface Deed {
  agent: string;
  resource: string;
  /** The revision that the state was at just before. */
  after: number;
  permittedMs: number;
}

/**
 * The changes that a rollback makes from a given revision. They follow from the ledger alone, so each
 * signer and every auditor derives them, and no block has to hold them however many they are.
 */
export function planRollback(
  { revisions, releases }: PastIndex,
  rollback: Rollback,
  from: number,
): RollbackPlan {
  return planFromRevisions(revisions, rollback, from, (id) => releases.get(id)?.ending.revision);
}

/** As `planRollback`, for a reader that keeps no index of releases. */
export function planFromRevisions(
  revisions: RevisionIndex,
  rollback: Rollback,
  from: number,
  revisionOf: (release: string) => number | undefined,
): RollbackPlan {
  const { agent, prefixes } = rollback.scope;
  const named = rollback.releases && new Set(rollback.releases.map(revisionOf));
  const isUndone = (version: Version): boolean =>
    (agent === undefined || version.agent === agent) && (!named || named.has(version.revision));

  const changes: Change[] = [];
  const conflicts: Conflict[] = [];
  for (const name of revisions.names()) {
    if (revisions.lastChange(name) <= rollback.revision || !isWithin(name, prefixes)) continue;
    const step =
      agent === undefined && !named
        ? { restore: rollback.revision }
        : selectiveStep(revisions.history(name, from), rollback.revision, isUndone);
    if (!step) continue;
    if ('blockedBy' in step) {
      conflicts.push({
        resource: name,
        changed_by: step.blockedBy.agent,
        revision: step.blockedBy.revision,
      });
      continue;
    }
    const document = revisions.versionAt(name, step.restore)?.document;
    if (isSameDocument(document, revisions.versionAt(name, from)?.document)) continue;
    changes.push(document === undefined ? { delete: name } : { set: name, document });
  }
  return { changes, conflicts, root: changesRoot(changes) };
}

// Kept on the release under a symbol, which snapshots leave out.
const CACHED = Symbol('plan');

/** The plan of an open rollback, from the present state. */
export function currentPlan(
  cell: Cell,
  release: Release & { [CACHED]?: [from: number, RollbackPlan] },
  rollback: Rollback,
): RollbackPlan {
  const { revision } = cell.state.versions;
  if (release[CACHED]?.[0] !== revision)
    release[CACHED] = [revision, planRollback(cell.past, rollback, revision)];
  return release[CACHED][1];
}

/** Whether a permit is among those that a rollback undoes, so that its lease must end. */
export function isUndoneBy(rollback: Rollback, release: string, deed: Deed): boolean {
  if (rollback.releases) return rollback.releases.includes(release);
  return (
    deed.after >= rollback.revision &&
    deed.permittedMs >= rollback.since_ms &&
    inScope(rollback.scope, deed.agent, deed.resource)
  );
}

/** Everything, without prefixes, stops short of the configuration. */
export function isWithin(name: string, prefixes: readonly string[] | undefined): boolean {
  return prefixes ? isUnderAny(name, prefixes) : !isUnder(name, CONFIG_ROOT);
}

export function isSameDocument(one: Json | undefined, other: Json | undefined): boolean {
  return one === undefined || other === undefined
    ? one === other
    : canonicalJson(one) === canonicalJson(other);
}

/** Back to just before the first undone version, unless somebody else's came after that. */
function selectiveStep(
  history: Iterable<Version>,
  after: number,
  isUndone: (version: Version) => boolean,
): { restore: number } | { blockedBy: Version } | undefined {
  let restore: number | undefined;
  let newestKept: Version | undefined;
  for (const version of history) {
    if (version.revision <= after) break;
    if (!isUndone(version)) newestKept ??= version;
    else if (newestKept) return { blockedBy: newestKept };
    else restore = version.revision - 1;
  }
  return restore === undefined ? undefined : { restore };
}
