import {
  merkleRoot,
  requestHash,
  statementText,
  verifySignature,
  type Block,
} from '@aegis/evidence';
import {
  isAuthentic,
  type Ending,
  type Origin,
  type Payload,
  type Position,
  type Recorded,
  type Release,
} from '@aegis/protocol';
import type { Cited, Court } from './judges/hearing.ts';
import { cite } from './judges/judge-block.ts';
import type { Replay } from './replay.ts';

/** What is checked where it lands on the ledger: senders' signatures, void permits, erasures and strays. */
export class Landings {
  /** The block that the fold is reading. */
  block: Block | undefined;
  private lastOrigin: Origin | undefined;

  constructor(
    replay: Replay,
    private readonly court: Court,
  ) {
    replay.onSkipped = (sequence, why) => this.skipped(sequence, why);
    replay.cell.observe({
      received: ({ origin, position }) => this.checkSender(origin, position),
      ended: (release, ending) => this.ended(release, ending),
    });
    replay.replica.listen({
      'records.received': (payload, recorded) => this.checkRecords(payload, recorded),
    });
  }

  private checkRecords(
    { requests, ...signed }: Payload<'records.received'>,
    { position, timeMs }: Recorded,
  ): void {
    const root = merkleRoot(
      requests.map((text) => (typeof text === 'string' ? requestHash(text) : text.hash)),
    );
    this.checkSender({ ...signed, cell: this.court.cell.id, root, recordedMs: timeMs }, position);
  }

  /** Capture checks an envelope when it arrives, and may record it after its expiry or its key's removal. */
  private checkSender(origin: Origin, position: Position): void {
    if (origin === this.lastOrigin) return;
    this.lastOrigin = origin;
    const { books, found } = this.court;
    found.recomputed.signatures++;
    const isSigned =
      isAuthentic(origin) || verifySignature(origin.key, statementText(origin), origin.signature);
    if (isSigned && books.roleOf(origin)) return;
    const message = `capture recorded an envelope of ${origin.agent} ${isSigned ? 'under a key that was never theirs' : 'whose signature does not verify'}`;
    found.violations.add({ kind: 'signature', ...this.cited(position), message });
  }

  private ended(
    { id, request: { operation } }: Release,
    { outcome, reasons, position }: Ending,
  ): void {
    const { books, found } = this.court;
    if (outcome === 'denied' && this.block?.events[position[1]]?.type === 'release.permitted') {
      const isKnown = found.violations.listed.some(
        ({ sequence, release }) => sequence === position[0] && release === id,
      );
      if (!isKnown)
        found.violations.add({
          kind: 'permit',
          ...this.cited(position),
          release: id,
          message: reasons.join('; '),
        });
    }
    if (outcome !== 'permitted' || operation?.type !== 'erase') return;
    for (const hash of operation.hashes) {
      for (const release of books.attachmentUses.get(hash) ?? []) {
        const message = `its attachment ${hash} was erased by release ${id}: the votes still tally, but what they judged is gone`;
        found.notRecomputed.add({ kind: 'erased', ...this.cited(position), release, message });
      }
    }
  }

  private skipped(sequence: number, why: string): void {
    const { found } = this.court;
    if (!this.block)
      found.notices.add({ kind: 'skipped', sequence, message: `it counts for nothing: ${why}` });
    else found.violations.add({ kind: 'record', ...cite(sequence, this.block), message: why });
  }

  private cited([sequence, index]: Position): Partial<Cited> {
    return this.block ? cite(sequence, this.block, index) : { sequence };
  }
}
