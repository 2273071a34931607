import { Readable } from 'node:stream';
import { refusedBy, type Runtime } from '@aegis/ledger';
import {
  BOUNDS,
  encodeFrames,
  LedgerDamage,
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
  private readonly readers = new Map<string, number>();

  constructor(private readonly runtime: Runtime) {}

  /** @throws Refusal, of whatever goes wrong before the first batch. Later it becomes the last frame. */
  async open(call: Call, batches: AsyncGenerator<Frame[]>): Promise<Readable> {
    const { name } = call.visit.identity;
    requireSender(call.visit.identity, call.request.kind);
    if ((this.readers.get(name) ?? 0) >= BOUNDS.streamsPerReader) {
      throw new Refusal('overloaded', `${name} has ${BOUNDS.streamsPerReader} streams open`, {
        retry_after_ms: 1000,
      });
    }
    this.count(name, 1);
    try {
      const chunks = this.chunks(call, await batches.next(), batches);
      return Readable.from(chunks, { objectMode: false }).once('close', () => {
        this.count(name, -1);
        void batches.return(undefined);
      });
    } catch (error) {
      this.count(name, -1);
      throw asRefusal(error);
    }
  }

  private async *chunks(
    call: Call,
    first: IteratorResult<Frame[]>,
    batches: AsyncGenerator<Frame[]>,
  ): AsyncGenerator<Uint8Array> {
    let sentMs = -Infinity;
    try {
      for (let next = first; !next.done; next = await batches.next()) {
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

  private count(name: string, change: 1 | -1): void {
    const count = (this.readers.get(name) ?? 0) + change;
    if (count > 0) this.readers.set(name, count);
    else this.readers.delete(name);
  }
}

function asRefusal(error: unknown): unknown {
  return error instanceof LedgerDamage ? new Refusal('ledger_damaged', error.message) : error;
}
