import { setTimeout as sleep } from 'node:timers/promises';
import { decodeUtf8 } from '@aegis/evidence';
import {
  BOUNDS,
  ENVELOPE_HEADER,
  FrameDecoder,
  HTTP_PATHS,
  type Frame,
  type Notice,
  type RequestOf,
} from '@aegis/protocol';
import { AegisError, errorFor, UnavailableError } from './errors.ts';
import type { Http } from './http.ts';
import { requestText, signedEnvelope, type SigningIdentity } from './signer.ts';

const PATHS = { ledger: HTTP_PATHS.ledger, agent_bundle: HTTP_PATHS.agentBundle };
/** The cell sends something every second. */
const SILENCE_MS = 15_000;
const RETRY_MS = 250;

export interface Reading {
  signal?: AbortSignal | undefined;
  /** Told each time that the cell could not be reached, before the next try. */
  onInterrupted?: ((error: UnavailableError) => void) | undefined;
}

/** Reads streamed responses. Closing it ends them all, as their own signals would. */
export class FrameReader {
  private readonly closing = new AbortController();

  constructor(
    private readonly identity: SigningIdentity,
    private readonly http: Http,
  ) {}

  /**
   * The frames of a response, through to its end.
   * @param resume Gives the request anew for each try, or nothing if the response cannot be taken up again.
   * @param patienceMs How long to keep trying while no frame comes.
   */
  async *read(
    resume: () => RequestOf<keyof typeof PATHS> | undefined,
    { signal: own, onInterrupted }: Reading,
    patienceMs = this.identity.timeoutMs,
  ): AsyncGenerator<Frame> {
    const signal = AbortSignal.any(own ? [own, this.closing.signal] : [this.closing.signal]);
    let failingSinceMs: number | undefined;
    for (let request = resume(); request;) {
      try {
        signal.throwIfAborted();
        for await (const frame of this.readOnce(request, signal)) {
          failingSinceMs = undefined;
          yield frame;
          signal.throwIfAborted();
        }
        return;
      } catch (error) {
        signal.throwIfAborted();
        failingSinceMs ??= performance.now();
        request = resume();
        const isPatient = performance.now() - failingSinceMs < patienceMs;
        if (!(error instanceof UnavailableError) || !request || !isPatient) throw error;
        onInterrupted?.(error);
        await sleep(RETRY_MS);
      }
    }
  }

  get isClosed(): boolean {
    return this.closing.signal.aborted;
  }

  close(): void {
    this.closing.abort(new UnavailableError('unreachable', 'the client was closed'));
  }

  private async *readOnce(
    request: RequestOf<keyof typeof PATHS>,
    signal: AbortSignal,
  ): AsyncGenerator<Frame> {
    const headers = { [ENVELOPE_HEADER]: signedEnvelope(this.identity, [requestText(request)]) };
    const path = PATHS[request.kind];
    const chunks = this.http.stream(
      { method: 'GET', path, headers, timeoutMs: SILENCE_MS },
      signal,
    );
    const decoder = new FrameDecoder(2 * BOUNDS.messageBytes);
    try {
      for await (const chunk of chunks) {
        for (const frame of decoder.push(chunk)) {
          if (frame.sequence > 0) {
            yield frame;
            continue;
          }
          const notice = JSON.parse(decodeUtf8(frame.bytes)) as Notice;
          if ('end' in notice) return;
          if ('error' in notice) throw errorFor(notice.error);
        }
      }
    } catch (cause) {
      if (cause instanceof AegisError) throw cause;
      throw new AegisError('invalid_answer', `the response at ${path} is not a cell's`, { cause });
    }
    throw new UnavailableError('unreachable', "the cell's response was cut off");
  }
}
