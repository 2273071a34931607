import { setTimeout as sleep } from 'node:timers/promises';
import {
  BOUNDS,
  type Answers,
  type RefusalBody,
  type Refused,
  type RequestKind,
  type RequestOf,
} from '@aegis/protocol';
import { AegisError, errorFor, UnavailableError } from './errors.ts';
import { requestText, signedEnvelope, type SigningIdentity } from './signer.ts';
import type { Route, Transport } from './transport.ts';

/** Capture holds an envelope for at most 3 s, plus the wait that it asks for. */
const REPLY_TIMEOUT_MS = 5000;
/** Escaping can double a request's size, and the envelope has fields of its own. */
const BATCH_BYTES = BOUNDS.envelopeBytes / 2 - 8192;
/** Beyond this, requests queue here instead of being refused by the cell and sent again. */
const ENVELOPES_IN_FLIGHT = 16;

type Answer = Answers[RequestKind];

interface Letter {
  text: string;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/** Sends requests, sharing one envelope and signature among those made together, and retries. */
export class Outbox {
  private readonly queues = { records: [] as Letter[], others: [] as Letter[] };
  private readonly inFlight = { records: 0, others: 0 };
  private readonly unanswered = new Set<Promise<void>>();
  private flushScheduled = false;
  private closed = false;

  constructor(
    private readonly identity: SigningIdentity,
    private readonly transport: Transport,
    private readonly route: Route = 'submit',
  ) {}

  get isClosed(): boolean {
    return this.closed;
  }

  send<Kind extends RequestKind>(kind: Kind, text: string): Promise<Answers[Kind]> {
    if (this.closed)
      return Promise.reject(new AegisError('invalid_settings', 'the client is closed'));
    return new Promise((resolve, reject) => {
      this.queues[kind === 'record' ? 'records' : 'others'].push({
        text,
        resolve: resolve as Letter['resolve'],
        reject,
      });
      this.scheduleFlush();
    });
  }

  /** For a request whose answer may be slow or large, and so would hold up others. */
  sendAlone<Kind extends RequestKind>(text: string, waitMs = 0): Promise<Answers[Kind]> {
    return new Promise(
      (resolve, reject) =>
        void this.deliver(
          [{ text, resolve: resolve as Letter['resolve'], reject }],
          'others',
          waitMs,
        ),
    );
  }

  async tell<Kind extends RequestKind>(
    request: RequestOf<Kind> & { kind: Kind },
  ): Promise<Answers[Kind]> {
    return this.send<Kind>(request.kind, requestText(request));
  }

  async query<Kind extends RequestKind>(
    request: RequestOf<Kind> & { kind: Kind },
    waitMs = 0,
  ): Promise<Answers[Kind]> {
    return this.sendAlone<Kind>(requestText(request), waitMs);
  }

  /** Every page of a query. `next` gives the request for what follows a page's cursor. */
  async pages<Kind extends RequestKind>(
    first: RequestOf<Kind> & { kind: Kind },
    next: (page: Answers[Kind], cursor: number) => Partial<RequestOf<Kind>>,
  ): Promise<[Answers[Kind], ...Answers[Kind][]]> {
    let page = await this.query<Kind>(first);
    const pages: [Answers[Kind], ...Answers[Kind][]] = [page];
    while ('next' in page && page.next !== undefined) {
      page = await this.query<Kind>({ ...first, ...next(page, page.next) });
      pages.push(page);
    }
    return pages;
  }

  /** Finishes what was queued first, so that no record is dropped. */
  async close(): Promise<void> {
    this.closed = true;
    do {
      this.flush();
      await Promise.all(this.unanswered);
    } while (
      this.queues.records.length + this.queues.others.length > 0 ||
      this.unanswered.size > 0
    );
  }

  private scheduleFlush(): void {
    if (this.flushScheduled) return;
    this.flushScheduled = true;
    setImmediate(() => this.flush());
  }

  private flush(): void {
    this.flushScheduled = false;
    this.flushLane('records', BOUNDS.recordsPerEnvelope);
    this.flushLane('others', BOUNDS.requestsPerEnvelope);
  }

  private flushLane(lane: 'records' | 'others', maxCount: number): void {
    const queue = this.queues[lane];
    while (queue.length > 0 && this.inFlight[lane] < ENVELOPES_IN_FLIGHT) {
      this.inFlight[lane]++;
      const delivery = this.deliver(takeBatch(queue, maxCount), lane, 0).then(() => {
        this.inFlight[lane]--;
        this.unanswered.delete(delivery);
        if (queue.length > 0) this.scheduleFlush();
      });
      this.unanswered.add(delivery);
    }
  }

  /** Settles every letter, and never rejects. */
  private async deliver(
    batch: Letter[],
    lane: 'records' | 'others',
    waitMs: number,
  ): Promise<void> {
    const giveUpMs = performance.now() + this.identity.timeoutMs;
    let letters = batch;
    try {
      let envelope = this.sign(letters);
      for (let attempt = 0; ; attempt++) {
        const answers = await this.submit(envelope, letters.length, waitMs);
        const setbacks = answers.filter(isSetback);
        if (setbacks.length === 0) {
          letters.forEach((letter, index) => settle(letter, answers[index]));
          return;
        }
        // The cell knows repeated records by their envelope's signature, so those go again as they are.
        if (lane !== 'records' && setbacks.length < letters.length) {
          letters.forEach(
            (letter, index) => isSetback(answers[index]) || settle(letter, answers[index]),
          );
          letters = letters.filter((_, index) => isSetback(answers[index]));
          envelope = this.sign(letters);
        }
        const [setback] = setbacks as [Setback];
        const pauseMs = backoffMs(attempt, setback);
        if (this.closed || performance.now() + pauseMs > giveUpMs) {
          throw setback instanceof Error ? setback : errorFor(setback.error);
        }
        await sleep(pauseMs);
      }
    } catch (error) {
      // Each caller gets an error of its own, to which it may add its idempotency key.
      for (const letter of letters) {
        letter.reject(
          error instanceof UnavailableError
            ? new UnavailableError(error.code, error.message, { cause: error.cause })
            : error,
        );
      }
    }
  }

  private sign(letters: Letter[]): string {
    return signedEnvelope(
      this.identity,
      letters.map(({ text }) => text),
    );
  }

  private async submit(
    envelope: string,
    count: number,
    waitMs: number,
  ): Promise<(Answer | Refused | Error)[]> {
    try {
      const reply = await this.transport.submit(envelope, REPLY_TIMEOUT_MS + waitMs, this.route);
      return 'error' in reply ? Array<Refused>(count).fill(reply) : withProofs(reply.answers);
    } catch (error) {
      if (error instanceof UnavailableError) return Array<Error>(count).fill(error);
      throw error;
    }
  }
}

type Setback = Error | { error: RefusalBody & { retry_after_ms: number } };

function isSetback(answer: Answer | Refused | Error | undefined): answer is Setback {
  return (
    answer instanceof Error ||
    (answer !== undefined && 'error' in answer && answer.error.retry_after_ms !== undefined)
  );
}

function settle(letter: Letter, answer: Answer | Refused | Error | undefined): void {
  if (answer === undefined)
    letter.reject(new AegisError('invalid_answer', 'the cell left a request unanswered'));
  else if ('error' in answer) letter.reject(errorFor(answer.error));
  else letter.resolve(answer as Answer);
}

/** A number in a proof's place is the index of the earlier answer that has the same one. */
function withProofs(answers: (Answer | Refused)[]): (Answer | Refused)[] {
  const permits = answers.map((answer) => ('permit' in answer ? answer.permit : undefined));
  for (const permit of permits) {
    for (const slot of ['cortex', 'aegis'] as const) {
      const proof: unknown = permit?.[slot];
      const shared = typeof proof === 'number' && permits[proof]?.[slot];
      if (permit && shared) permit[slot] = shared;
    }
  }
  return answers;
}

function backoffMs(attempt: number, setback: Setback): number {
  const floorMs = setback instanceof Error ? 0 : setback.error.retry_after_ms;
  return Math.max(floorMs, Math.min(1000, 50 * 2 ** attempt)) * (1 + Math.random() / 2);
}

function takeBatch(queue: Letter[], maxCount: number): Letter[] {
  let count = 0;
  let bytes = 0;
  for (const { text } of queue) {
    bytes += Buffer.byteLength(text);
    if (count === maxCount || (count > 0 && bytes > BATCH_BYTES)) break;
    count++;
  }
  return queue.splice(0, count);
}
