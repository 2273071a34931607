import { MerkleTree } from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import {
  changeLeaf,
  isWithin,
  PAGE_BYTES,
  PAGE_SOURCES,
  resolvePoint,
  type Cell,
  type ChangesPage,
  type ProvenChanges,
} from '@aegis/protocol';
import type { Call, Handler, Parts } from '../call.ts';

/** Two certificates, events and paths. */
const PROOF_BYTES = 6000;

/** The changes after a revision that the caller may read, each provable against both keys. */
export const changes: Handler<'changes'> = (call, parts) => ({
  answer: async () => {
    const { after, wait_ms = 0 } = call.request;
    resolvePoint(parts.cell, { revision: after });
    await parts.capture.waitForRevision(after, wait_ms);
    return changesPage(call, parts);
  },
});

async function changesPage(
  { request, visit }: Call<'changes'>,
  { cell, views }: Parts,
): Promise<ChangesPage> {
  const { revisions, releases } = cell.past;
  const { configuration, versions } = cell.state;
  const { prefix } = request;
  const compact_through =
    request.compact_through === 'now' ? versions.revision : request.compact_through;
  const prefixes = prefix === undefined ? undefined : [prefix];
  const isWanted = (name: string, revision: number): boolean =>
    isWithin(name, prefixes) &&
    configuration.policy.mayRead(visit.identity, name) &&
    (compact_through === undefined ||
      revision > compact_through ||
      revisions.versionAt(name, compact_through)?.revision === revision);

  const found: Promise<ProvenChanges>[] = [];
  let { after, offset = 0 } = request;
  let bytes = 0;
  const last = Math.min(versions.revision, after + PAGE_SOURCES);
  while (after < last && bytes < PAGE_BYTES) {
    const revision = after + 1;
    const { names = [], release = '' } = revisions.get(revision) ?? {};
    const proven: ProvenChanges['changes'] = [];
    for (; offset < names.length && bytes < PAGE_BYTES; offset++) {
      const name = names[offset] ?? '';
      if (!isWanted(name, revision)) continue;
      const item = {
        change: changeAt(cell, name, revision),
        index: offset,
        path: treeOf(cell, revision, names).inclusionPath(offset),
      };
      proven.push(item);
      bytes += Buffer.byteLength(JSON.stringify(item));
    }
    // A recovery has no permit, and changes only the configuration.
    const past = proven.length > 0 ? releases.get(release) : undefined;
    if (past?.attested) {
      found.push(
        views
          .twoKeyProof(past.attested, past.ending.position)
          .then((proof) => ({ ...proof, count: names.length, changes: proven })),
      );
      bytes += PROOF_BYTES + JSON.stringify(cell.roster.lineage()).length;
    }
    if (offset < names.length) break;
    [after, offset] = [revision, 0];
  }
  return {
    revisions: await Promise.all(found),
    after,
    offset,
    epoch: cell.controls.restoredMs,
    compact_through,
  };
}

function changeAt({ past }: Cell, name: string, revision: number): Change {
  const document = past.revisions.versionAt(name, revision)?.document;
  return document === undefined ? { delete: name } : { set: name, document };
}

// A large revision is read page by page, and by every watcher at about the same time.
const lastTrees = new WeakMap<Cell, { revision: number; tree: MerkleTree }>();

function treeOf(cell: Cell, revision: number, names: readonly string[]): MerkleTree {
  const last = lastTrees.get(cell);
  if (last?.revision === revision) return last.tree;
  const tree = new MerkleTree(names.map((name) => changeLeaf(changeAt(cell, name, revision))));
  lastTrees.set(cell, { revision, tree });
  return tree;
}
