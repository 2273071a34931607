import { releaseId, releaseRef } from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import type { EventHandlers, Payload, Recorded } from './events.ts';
import { ReleaseIndex } from './release-index.ts';
import {
  changesState,
  idInRef,
  openRelease,
  verdictOf,
  type Ending,
  type Received,
  type Release,
} from './release.ts';
import type { ReleaseRequest, RequestOf } from './requests.ts';
import { RevisionIndex } from './revision-index.ts';
import { lensOf } from './services.ts';
import { State } from './state.ts';
import { Slot, type Store, type Table } from './store.ts';
import { cancellerOf } from './tally.ts';
import { unpackRequests } from './unpack.ts';

export interface CellObserver {
  /** Any recorded request, after the fold has taken it. */
  received?(received: Received): void;
  opened?(release: Release): void;
  /** Something was said of the release, or the configuration changed under it. */
  touched?(release: Release): void;
  ended?(release: Release, ending: Ending): void;
  /** A request reused the id of a release that has ended. Needs the index. */
  repeated?(id: string, sequence: number): void;
}

export interface PastIndex {
  releases: ReleaseIndex;
  revisions: RevisionIndex;
}

/** The one fold from events to state, for every service and for auditors. */
export class Cell {
  readonly state: State;
  readonly open: Table<Release>;
  private readonly index: PastIndex | undefined;
  private readonly roster: Slot<{ writers: Record<string, string>; quarantined: string[] }>;
  private readonly observers: CellObserver[] = [];

  constructor(
    readonly id: string,
    store: Store,
    { indexed }: { indexed: boolean },
  ) {
    this.state = new State(store);
    this.open = store.table('open');
    this.roster = new Slot(store, 'roster', { writers: {}, quarantined: [] });
    if (indexed)
      this.index = { releases: new ReleaseIndex(store), revisions: new RevisionIndex(store) };
  }

  get past(): PastIndex {
    if (!this.index) throw new Error('this reader keeps no index of the past');
    return this.index;
  }

  observe(observer: CellObserver): void {
    this.observers.push(observer);
  }

  writerKey(writer: string): string | undefined {
    const { writers } = this.roster.value;
    return Object.hasOwn(writers, writer) ? writers[writer] : undefined;
  }

  isQuarantined(lens: string): boolean {
    return this.roster.value.quarantined.includes(lens);
  }

  quarantine(lens: string): void {
    this.roster.value.quarantined.push(lens);
    this.roster.save();
    for (const release of this.open.values()) this.touch(release);
  }

  readonly on: EventHandlers = {
    'cell.created': ({ writers, resources }, { position }) => {
      if (position[0] !== 1) return;
      this.roster.value.writers = writers;
      this.roster.save();
      this.change(
        Object.entries(resources).map(([set, document]) => ({ set, document })),
        0,
      );
    },

    'requests.received': (payload, recorded) => {
      for (const received of unpackRequests(this.id, payload, recorded)) {
        this.receive(received);
        for (const observer of this.observers) observer.received?.(received);
      }
    },

    'lens.voted': (payload, { writer, position }) => {
      const { vote, reasons, raise, until_ms } = payload;
      const verdict = { lens: lensOf(writer) ?? writer, vote, reasons, raise, until_ms, position };
      for (const release of this.votedOn(payload)) {
        if (verdictOf(release, verdict.lens)) continue;
        release.verdicts.push(verdict);
        this.touch(release);
      }
    },

    'quorum.tallied': (payload) => {
      for (const release of this.votedOn(payload)) {
        release.tallied = payload.result;
        this.touch(release);
      }
    },

    'release.attested': ({ releases, config, expires_ms }, { position }) => {
      for (const release of this.named(releases)) {
        release.attestation = { config, expiresMs: expires_ms, position };
        this.touch(release);
      }
    },

    'release.declined': ({ releases, reasons }) => {
      for (const release of this.named(releases)) {
        release.declined = reasons;
        this.touch(release);
      }
    },

    'release.permitted': (payload, recorded) => {
      for (const release of this.named(payload.releases)) this.permit(release, payload, recorded);
    },

    'release.refused': ({ releases, outcome, reasons }, recorded) => {
      for (const release of this.named(releases))
        this.end(release, this.ending(outcome, reasons, recorded));
    },

    // A reader without the index took the repeat for a new release. One with it heeds this too, or a
    // false claim would leave the two with different releases open.
    'release.repeated': ({ release: id, sequence }, recorded) => {
      const release = this.open.get(id);
      if (release?.position[0] === sequence) {
        this.end(release, this.ending('cancelled', [], recorded));
      }
    },

    'permit.redeemed': ({ release, redemption, by }, { timeMs }) => {
      this.index?.releases.redeem(release, { by, redemption, at: new Date(timeMs).toISOString() });
    },
  };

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

  /** As `votedOn`, for an operator's vote. */
  subjectOfVote({ release, request, policy }: RequestOf<'vote'>): Release | undefined {
    const [subject] = this.votedOn({ releases: [releaseRef(release, request)], policy });
    return subject;
  }

  /** Looks each up only when its turn comes, so one that is named twice is not ended twice. */
  private *named(refs: readonly string[]): Iterable<Release> {
    for (const ref of refs) {
      const release = this.open.get(idInRef(ref));
      if (release?.ref === ref) yield release;
    }
  }

  private receive(received: Received): void {
    const { request, origin } = received;
    if (request.kind === 'release') this.openRelease(received as Received<ReleaseRequest>);
    else if (request.kind === 'vote') this.addVote(received as Received<RequestOf<'vote'>>);
    else if (request.kind === 'report') {
      const at = new Date(origin.recordedMs).toISOString();
      const { status, detail } = request;
      this.index?.releases.report(request.release, origin.agent, { status, detail, at });
    } else if (request.kind === 'cancel') {
      const release = this.open.get(request.release);
      if (!release || cancellerOf(this, release)) return;
      release.cancelledBy = origin;
      this.touch(release);
    }
  }

  private openRelease(received: Received<ReleaseRequest>): void {
    const id = releaseId(this.id, received.origin.agent, received.request.idempotency_key);
    if (this.open.has(id)) return;
    if (this.index?.releases.get(id)) {
      for (const observer of this.observers) observer.repeated?.(id, received.position[0]);
      return;
    }
    const release = openRelease(id, received);
    this.open.set(id, release);
    for (const observer of this.observers) observer.opened?.(release);
  }

  private addVote({ request, origin }: Received<RequestOf<'vote'>>): void {
    const release = this.subjectOfVote(request);
    if (!release) return;
    release.votes.push({ vote: request.vote, reason: request.reason, origin });
    this.touch(release);
  }

  private permit(
    release: Release,
    payload: Payload<'release.permitted'>,
    recorded: Recorded,
  ): void {
    const before = { ...this.state.versions };
    const { attestation, request } = release;
    const revision = changesState(request) ? before.revision + 1 : undefined;
    if (
      attestation?.config !== before.config ||
      payload.config !== before.config ||
      recorded.timeMs >= attestation.expiresMs ||
      payload.revision !== revision
    ) {
      const reason =
        "the AEGIS key's permit is void: it lacks the Cortex key's unexpired signature under the configuration in force, or names the wrong revision";
      return this.end(release, this.ending('denied', [reason], recorded));
    }
    const ending = this.ending('permitted', [], recorded);
    ending.expiresMs = Math.min(payload.expires_ms, attestation.expiresMs);
    ending.revision = revision;
    if (revision !== undefined) this.change(request.changes ?? [], revision);
    this.end(release, ending);

    const { config, policy } = this.state.versions;
    if (config === before.config) return;
    for (const other of this.open.values()) {
      if (policy !== before.policy) {
        Object.assign(other, {
          verdicts: [],
          votes: [],
          tallied: undefined,
          rejudgedMs: recorded.timeMs,
        });
      }
      this.touch(other);
    }
  }

  private change(changes: readonly Change[], revision: number): void {
    this.state.apply(changes, revision);
    this.index?.revisions.add(changes, revision);
  }

  private ending(
    outcome: Ending['outcome'],
    reasons: string[],
    { position, timeMs }: Recorded,
  ): Ending {
    const { policy } = this.state.versions;
    return {
      outcome,
      reasons,
      position,
      timeMs,
      policy,
      expiresMs: undefined,
      revision: undefined,
    };
  }

  private end(release: Release, ending: Ending): void {
    this.open.delete(release.id);
    this.index?.releases.add(release, ending);
    for (const observer of this.observers) observer.ended?.(release, ending);
  }

  private touch(release: Release): void {
    this.open.set(release.id, release);
    for (const observer of this.observers) observer.touched?.(release);
  }
}
