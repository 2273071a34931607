import { Readable } from 'node:stream';
import { refusedBy, type Runtime } from '@aegis/ledger';
import {
  BOUNDS,
  encodeFrames,
  LedgerDamage,
  mayAudit,
  noticeFrame,
  Refusal,
  requireSender,
  signerOf,
  unavailable,
  type Frame,
} from '@aegis/protocol';
import type { Call } from './call.ts';

const KEEPALIVE_MS = 1000;

/** Turns batches of frames into a response, as fast as its reader takes them and while it still may. */
export class FrameStreams {
  private readonly calls = new Set<Call>();

  constructor(private readonly runtime: Runtime) {}

  /** @throws Refusal, of whatever goes wrong before the first batch. Later it becomes the last frame. */
  async open(call: Call, batches: AsyncGenerator<Frame[]>): Promise<Readable> {
    requireSender(call.visit.identity, call.request.kind);
    this.admit(call);
    try {
      const first = await batches.next();
      const stall = setTimeout(
        () => body.destroy(new Error('the reader has stalled')),
        BOUNDS.streamStallMs,
      );
      const chunks = this.chunks(call, first, batches, stall);
      const body: Readable = Readable.from(chunks, { objectMode: false }).once('close', () => {
        clearTimeout(stall);
        this.calls.delete(call);
        void batches.return(undefined);
      });
      return body;
    } catch (error) {
      this.calls.delete(call);
      throw asRefusal(error);
    }
  }

  private admit(call: Call): void {
    const { identity } = call.visit;
    const readers = [...this.calls].map(({ visit }) => visit.identity);
    const own = readers.filter(({ name }) => name === identity.name).length;
    const agents = mayAudit(identity) ? 0 : readers.filter((reader) => !mayAudit(reader)).length;
    const excess =
      own >= BOUNDS.streamsPerReader
        ? `${identity.name} has ${own} streams open`
        : agents >= BOUNDS.streamsOfAllAgents && `agents have ${agents} streams open`;
    if (excess) throw new Refusal('overloaded', excess, { retry_after_ms: 1000 });
    this.calls.add(call);
  }

  private async *chunks(
    call: Call,
    first: IteratorResult<Frame[]>,
    batches: AsyncGenerator<Frame[]>,
    stall: NodeJS.Timeout,
  ): AsyncGenerator<Uint8Array> {
    let sentMs = -Infinity;
    try {
      for (let next = first; !next.done; next = await batches.next()) {
        stall.refresh();
        this.requireStillAllowed(call);
        const isIdle = next.value.length === 0;
        if (isIdle && performance.now() - sentMs < KEEPALIVE_MS) continue;
        yield encodeFrames(isIdle ? [noticeFrame({ waiting: true })] : next.value);
        sentMs = performance.now();
      }
      yield encodeFrames([noticeFrame({ end: true })]);
    } catch (error) {
      yield encodeFrames([noticeFrame(refusedBy(asRefusal(error), this.runtime.parts.log))]);
    }
  }

  /** A stream can outlive its reader's right to it. */
  private requireStillAllowed({ visit: { envelope, identity } }: Call): void {
    const { cell } = this.runtime;
    const staleness = this.runtime.staleness();
    if (staleness) throw unavailable(`capture is not ready: ${staleness}`);
    if (signerOf(cell, envelope)?.kind === identity.kind) return;
    throw new Refusal(
      'revoked',
      cell.controls.revocationOf(envelope) ?? `the ${identity.kind} ${identity.name} was removed`,
    );
  }
}

function asRefusal(error: unknown): unknown {
  return error instanceof LedgerDamage ? new Refusal('ledger_damaged', error.message) : error;
}
