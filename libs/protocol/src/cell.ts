import { releaseRef } from '@aegis/evidence';
import { SWARM, type Change } from '@aegis/policy';
import type { Identity } from './configuration.ts';
import { foldControls } from './fold-controls.ts';
import { foldJudgements } from './fold-judgements.ts';
import { foldOutcomes } from './fold-outcomes.ts';
import { foldRequests } from './fold-requests.ts';
import { Controls } from './controls.ts';
import type { EventHandlers, Recorded } from './events.ts';
import { LentKeys } from './lent-keys.ts';
import type { CellObserver } from './observer.ts';
import { ReleaseIndex } from './release-index.ts';
import { idInRef, type Release } from './release.ts';
import type { RequestOf } from './requests.ts';
import { RevisionIndex, type Revision } from './revision-index.ts';
import { Roster, serviceKeysIn } from './roster.ts';
import { SWARM_SERVICE } from './services.ts';
import { State } from './state.ts';
import type { Store, Table } from './store.ts';

/** Whether a reader keeps the past. With `revisions`, a release that made none leaves only its id. */
export type Indexing = boolean | 'revisions';

export interface PastIndex {
  releases: ReleaseIndex;
  revisions: RevisionIndex;
}

/** All that the ledger says, as the one fold builds it for every service and for auditors. */
export class Cell {
  readonly state: State;
  readonly controls: Controls;
  readonly roster: Roster;
  readonly lentKeys: LentKeys;
  readonly open: Table<Release>;
  /** Without it, a reader knows the configuration but not the fleet's documents. */
  readonly index: PastIndex | undefined;
  readonly observers: CellObserver[] = [];
  readonly on: EventHandlers;

  constructor(
    readonly id: string,
    store: Store,
    { indexed }: { indexed: Indexing },
  ) {
    this.state = new State(store, indexed !== false);
    this.controls = new Controls(store);
    this.roster = new Roster(id, store);
    this.lentKeys = new LentKeys(this, store);
    this.open = store.table('open');
    if (indexed)
      this.index = {
        releases: new ReleaseIndex(store, indexed === true),
        revisions: new RevisionIndex(store),
      };
    this.on = {
      ...foldRequests(this),
      ...foldJudgements(this),
      ...foldOutcomes(this),
      ...foldControls(this),
    };
  }

  get past(): PastIndex {
    if (!this.index) throw new Error('this reader keeps no index of the past');
    return this.index;
  }

  /** As a requester, under its service's key. */
  get swarm(): Identity {
    return {
      name: SWARM,
      kind: 'swarm',
      groups: [],
      keys: [this.roster.keyOf(SWARM_SERVICE) ?? ''],
    };
  }

  identity(name: string): Identity | undefined {
    return name === SWARM ? this.swarm : this.state.configuration.identity(name);
  }

  observe(observer: CellObserver): void {
    this.observers.push(observer);
  }

  /** The open releases whose exact requests a vote names, if it names the policy in force. */
  votedOn({
    releases,
    policy,
  }: {
    releases: readonly string[];
    policy: number;
  }): Iterable<Release> {
    return policy === this.state.versions.policy ? this.named(releases) : [];
  }

  /** As `votedOn`, for an operator's vote or the verdict of a user's lens. */
  subjectOfVote({ release, request, policy }: RequestOf<'vote' | 'verdict'>): Release | undefined {
    const [subject] = this.votedOn({ releases: [releaseRef(release, request)], policy });
    return subject;
  }

  /** Looks each up only when its turn comes, so one that is named twice is not ended twice. */
  *named(refs: readonly string[]): Iterable<Release> {
    for (const ref of refs) {
      const release = this.open.get(idInRef(ref));
      if (release?.ref === ref) yield release;
    }
  }

  quarantine(lens: string): void {
    this.roster.quarantine(lens);
    this.touchAll();
  }

  /** Makes a revision. A new policy voids every vote, and any new configuration every attestation. */
  revise(
    revision: number,
    changes: readonly Change[],
    by: Pick<Revision, 'agent' | 'action' | 'release'>,
    { position, timeMs }: Recorded,
  ): void {
    const { config, policy } = this.state.versions;
    this.state.apply(changes, revision);
    this.index?.revisions.add(revision, changes, { timeMs, ...by });
    if (this.state.versions.config === config) return;

    for (const [service, key] of serviceKeysIn(changes))
      this.roster.assign(service, key, position[0] + 1);
    if (this.state.versions.policy !== policy) {
      for (const release of this.open.values()) {
        Object.assign(release, { verdicts: [], votes: [], tallied: undefined, rejudgedMs: timeMs });
      }
    }
    this.touchAll();
    for (const observer of this.observers) observer.reconfigured?.();
  }

  touch(release: Release): void {
    this.open.set(release.id, release);
    for (const observer of this.observers) observer.touched?.(release);
  }

  touchAll(): void {
    for (const release of this.open.values()) this.touch(release);
  }
}
