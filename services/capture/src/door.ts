import { requestHash } from '@aegis/evidence';
import { refusedBy, Waiters } from '@aegis/ledger';
import {
  authenticate,
  BOUNDS,
  ENVELOPE_HEADER,
  parseEnvelope,
  parseRequest,
  Refusal,
  textOf,
  unavailable,
  type Answers,
  type Refused,
  type RequestKind,
} from '@aegis/protocol';
import type { Call, Entry, Handler, Parts, Plan, Visit } from './call.ts';
import { HANDLERS } from './handlers/index.ts';
import { replyText } from './permit-text.ts';

/** An envelope is answered within this, with `pending` if need be. A caller that wants more asks again. */
const HOLD_MS = 2000;
const DRAIN_MS = 4000;

type Answer = Answers[RequestKind];

/** The one handler behind the NATS subject and HTTP. */
export class Door {
  private readonly visitors = new Map<string, number>();
  private readonly departures: Waiters<'any'>;
  private readonly countRefusal: (refused: Refused) => void;
  private draining = false;

  constructor(private readonly parts: Parts) {
    const { clock, metrics } = parts.runtime.parts;
    this.departures = new Waiters(clock);
    const refusals = metrics.counter(
      'aegis_refusals_total',
      'Requests and envelopes refused at the door.',
      ['code'],
    );
    this.countRefusal = ({ error }) => refusals.inc({ code: error.code });
  }

  /**
   * Takes an envelope, and gives the JSON of the reply.
   * @throws Refusal of the whole envelope.
   */
  async submit(bytes: Uint8Array): Promise<string> {
    try {
      return await this.receive(this.open(textOf(bytes)));
    } catch (error) {
      if (error instanceof Refusal) this.countRefusal({ error: error.body });
      throw error;
    }
  }

  /** For an envelope that travels in a header, beside an attachment's bytes. */
  openSingle<Kind extends RequestKind>(envelope: string, kind: Kind): Call<Kind> {
    if (envelope === '') throw new Refusal('malformed', `the header ${ENVELOPE_HEADER} is missing`);
    const call = callOf(this.open(envelope), 0);
    if (call.request.kind !== kind)
      throw new Refusal('malformed', `expected one request of kind ${kind}`);
    return call as Call<Kind>;
  }

  /** Turns new envelopes away, cuts long waits short, and resolves when the rest are answered. */
  async drain(): Promise<void> {
    this.draining = true;
    this.parts.capture.endLongWaits();
    await this.departures.until('any', () => this.visitors.size === 0, DRAIN_MS);
  }

  private open(text: string): Visit {
    const { runtime, cell } = this.parts;
    const envelope = parseEnvelope(text);
    const staleness = this.draining ? 'it is stopping' : runtime.staleness();
    if (staleness) throw unavailable(`capture is not ready: ${staleness}`);
    const hashes = envelope.requests.map((request) => requestHash(request));
    const identity = authenticate(cell, envelope, hashes, runtime.nowMs());
    return { envelope, hashes, identity, untilMs: runtime.parts.clock.elapsedMs() + HOLD_MS };
  }

  private async receive(visit: Visit): Promise<string> {
    const calls = visit.hashes.map((_, item) => this.attempt(() => callOf(visit, item)));
    const areRecords = checkMix(calls);
    this.enter(visit.identity.name);
    try {
      const plans = await all(calls.map((call) => ('error' in call ? call : this.plan(call))));
      const entries = plans.map((plan): Entry | undefined =>
        'error' in plan ? undefined : plan.entry,
      );
      await this.parts.capture.recorder.record(visit, entries, areRecords);
      const answers = await all(
        plans.map((plan) => ('error' in plan ? plan : this.attemptAsync(() => plan.answer()))),
      );
      return replyText(answers);
    } finally {
      this.leave(visit.identity.name);
    }
  }

  private plan(call: Call): Plan<Answer> | Refused | Promise<Plan<Answer> | Refused> {
    const handler = HANDLERS[call.request.kind] as Handler<RequestKind>;
    return this.attemptAsync<Plan<Answer>>(() => handler(call, this.parts));
  }

  private attempt<T>(task: () => T): T | Refused {
    try {
      return task();
    } catch (error) {
      return this.refuse(error);
    }
  }

  private attemptAsync<T>(task: () => T | Promise<T>): T | Refused | Promise<T | Refused> {
    const result = this.attempt(task);
    return result instanceof Promise
      ? result.catch((error: unknown) => this.refuse(error))
      : result;
  }

  private refuse(error: unknown): Refused {
    const refused = refusedBy(error, this.parts.runtime.parts.log);
    this.countRefusal(refused);
    return refused;
  }

  private enter(agent: string): void {
    const count = this.visitors.get(agent) ?? 0;
    if (count >= BOUNDS.openPerAgent) {
      throw new Refusal('overloaded', `${agent} has ${count} envelopes waiting for an answer`, {
        retry_after_ms: 1000,
      });
    }
    this.visitors.set(agent, count + 1);
  }

  private leave(agent: string): void {
    const count = (this.visitors.get(agent) ?? 1) - 1;
    if (count > 0) this.visitors.set(agent, count);
    else this.visitors.delete(agent);
    this.departures.notify('any');
  }
}

function callOf(visit: Visit, item: number): Call {
  const text = visit.envelope.requests[item] ?? '';
  return { visit, item, text, hash: visit.hashes[item] ?? '', request: parseRequest(text) };
}

/** Records travel apart, so that the services of the gate never have to parse them. */
function checkMix(calls: (Call | Refused)[]): boolean {
  const kinds = calls.flatMap((call) => ('error' in call ? [] : [call.request.kind]));
  const areRecords = kinds.includes('record');
  if (areRecords && kinds.some((kind) => kind !== 'record')) {
    throw new Refusal('malformed', 'an envelope that holds a record may hold only records');
  }
  if (!areRecords && calls.length > BOUNDS.requestsPerEnvelope) {
    throw new Refusal(
      'too_large',
      `an envelope holds at most ${BOUNDS.requestsPerEnvelope} requests, or ${BOUNDS.recordsPerEnvelope} valid records`,
    );
  }
  return areRecords;
}

/** Most items are ready at once, and `Promise.all` would make a promise for each. */
function all<T>(items: (T | Promise<T>)[]): T[] | Promise<T[]> {
  return items.some((item) => item instanceof Promise) ? Promise.all(items) : (items as T[]);
}
