import {
  idInRef,
  type Cell,
  type EventType,
  type Payload,
  type Release,
  type Tally,
} from '@aegis/protocol';
import type { Observation, ViolationCheck } from '@aegis/verifier/export';
import type { Books } from '../books/books.ts';
import type { Observations } from '../observations.ts';

/** Where a decision stands on the ledger. */
export type Cited = Required<Pick<Observation, 'sequence' | 'writer' | 'seq_number'>>;

export interface Court {
  cell: Cell;
  books: Books;
  found: Observations;
  /** Told of each ending, with the release as the AEGIS-key signer knew it. */
  onEnding?:
    ((release: Release, count: Tally, ending: ClaimedEnding, cited: Cited) => void) | undefined;
}

export interface ClaimedEnding {
  outcome: 'permitted' | Payload<'release.refused'>['outcome'];
  reasons: string[];
  timeMs: number;
}

export type Judges = { [Type in EventType]?: (payload: Payload<Type>, hearing: Hearing) => void };

/** The judging of one block, while the fold stands where the block's writer had read to. */
export class Hearing {
  /** What the block's earlier permits will have changed. */
  revision: number;
  readonly changedAt = new Map<string, number>();
  private readonly decided = new Set<string>();

  constructor(
    readonly court: Court,
    readonly timeMs: number,
    /** Moves from event to event. */
    public cited: Cited,
  ) {
    this.revision = court.cell.state.versions.revision;
  }

  /** Records a violation, if there is a problem. */
  object(check: ViolationCheck, problem: string | undefined, ref?: string): void {
    if (problem === undefined) return;
    const release = ref === undefined ? undefined : idInRef(ref);
    this.court.found.violations.add({ kind: check, ...this.cited, release, message: problem });
  }

  notice(kind: string, message: string): void {
    this.court.found.notices.add({ kind, ...this.cited, message });
  }

  open(ref: string): Release | undefined {
    const release = this.court.cell.open.get(idInRef(ref));
    return release?.ref === ref ? release : undefined;
  }

  /** False the second time that the block decides the same thing. */
  isFirst(decision: string, subject: string): boolean {
    const { size } = this.decided;
    return this.decided.add(decision + subject).size > size;
  }

  has(decision: string, subject: string): boolean {
    return this.decided.has(decision + subject);
  }
}
