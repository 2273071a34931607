import type { ReleaseResult } from '@aegis/sdk';
import { messageOf, type Log } from '../error.ts';
import { caseOf } from './case.ts';
import type { Gate } from './gate.ts';
import type { Mapping } from './mapping.ts';
import { asId, failure, objectAt, refusal, RPC } from './messages.ts';
import type { Client, Departure, Id, Message, OpenServer, Server } from './messages.ts';
import { Outcomes } from './outcomes.ts';
import type { Redactor } from './redactor.ts';

const MAX_OPEN_CALLS = 1024;

export interface SessionParts {
  mapping: Mapping;
  gate: Gate;
  openServer: OpenServer;
  redactor: Redactor;
  log: Log;
}

/** A client's message, from its arrival until it needs nothing more. */
interface Call {
  message: Message;
  cancelled: AbortController;
  /** Set once it is forwarded. */
  releases?: ReleaseResult[];
  /** How often the gate has said that it waits for a person. */
  notices: number;
}

/** One client's conversation with one server, with the gate between them. */
export class Session {
  /** Resolves once the server has gone. */
  readonly ended: Promise<Departure>;
  private readonly server: Server;
  private readonly outcomes: Outcomes;
  private readonly requests = new Map<Id, Call>();
  private readonly hearings = new Map<Call, Promise<void>>();
  /** The methods of the server's requests that the client has yet to answer. */
  private readonly questions = new Map<Id, string>();
  private isClosing = false;

  constructor(
    private readonly parts: SessionParts,
    private readonly client: Client,
  ) {
    this.outcomes = new Outcomes(parts.gate);
    let closed!: (departure: Departure) => void;
    this.ended = new Promise<Departure>((resolve) => (closed = resolve)).then((gone) =>
      this.end(gone),
    );
    this.server = parts.openServer({ message: (...said) => this.fromServer(...said), closed });
  }

  fromClient(message: Message): void {
    const id = asId(message.id);
    const method = message.method ?? this.questions.get(id ?? NaN);
    if (method === undefined) {
      this.parts.log('dropped an answer that nobody had asked for');
      return;
    }
    const call: Call = { message, cancelled: new AbortController(), notices: 0 };
    if (message.method === undefined) this.questions.delete(id ?? NaN);
    else if (id !== undefined) {
      if (this.requests.has(id)) {
        this.client.send(failure(id, RPC.invalid, 'an open request has this id'));
        return;
      }
      this.requests.set(id, call);
    }
    if (this.isClosing) {
      this.refuse(call, 'the session is ending');
      return;
    }
    if (method === 'notifications/cancelled' && !this.cancel(asId(message.params?.requestId)))
      return;

    // Of a client's answers, only roots change what the server will do for it.
    const passes = message.method === undefined && (method !== 'roots/list' || !message.result);
    const treatment = passes ? 'pass' : this.parts.mapping.methods.get(method);
    const isRequest = this.requests.get(id ?? NaN) === call;
    const isFull = Math.max(this.requests.size - 1, this.hearings.size) >= MAX_OPEN_CALLS;
    if (isFull && (isRequest || treatment !== 'pass'))
      this.refuse(call, `a session has at most ${MAX_OPEN_CALLS} open requests`);
    else if (treatment === 'pass') this.forward(call, message, []);
    else if (treatment === 'refuse') this.refuse(call, `this gateway does not pass on ${method}`);
    else
      this.hearings.set(
        call,
        this.hear(call, method).finally(() => this.hearings.delete(call)),
      );
  }

  /** Forwards what needs no person, withdraws the rest, and lets the server finish. */
  async close(): Promise<void> {
    this.isClosing = true;
    for (const call of this.hearings.keys()) if (call.notices > 0) call.cancelled.abort();
    await Promise.all(this.hearings.values());
    await this.server.close();
    await this.ended;
  }

  private async hear(call: Call, method: string): Promise<void> {
    try {
      const asked = caseOf(this.parts.mapping, method, call.message);
      const decision = await this.parts.gate.decide(asked, {
        signal: call.cancelled.signal,
        onWaiting: (notice) => this.waiting(call, notice),
      });
      if ('refusal' in decision) this.refuse(call, decision.refusal);
      else this.forward(call, asked.message, decision.releases);
    } catch (error) {
      this.refuse(call, messageOf(error));
    }
  }

  private waiting(call: Call, message: string): void {
    if (this.isClosing) {
      call.cancelled.abort();
      return;
    }
    if (call.notices++ === 0) this.parts.log(message);
    const progressToken = progressTokenOf(call);
    if (progressToken === undefined) return;
    const params = { progressToken, progress: call.notices - 1, message };
    const related = asId(call.message.id);
    this.client.send({ jsonrpc: '2.0', method: 'notifications/progress', params }, { related });
  }

  private forward(call: Call, message: Message, releases: ReleaseResult[]): void {
    call.releases = releases;
    const isRequest = message.method !== undefined && message.id !== undefined;
    this.server.send(message).then(
      () =>
        isRequest || this.parts.gate.conclude(releases, { status: 'done', detail: 'delivered' }),
      (error: unknown) => {
        if (isRequest) this.fail(call, messageOf(error));
        else this.outcomes.unanswered(releases, 'the server did not take it');
      },
    );
  }

  private refuse(call: Call, why: string): void {
    const text = `AEGIS did not let this through: ${why}`;
    const { id, method } = call.message;
    if (this.forget(call)) {
      this.client.send(refusal(call.message, text));
      return;
    }
    if (call.cancelled.signal.aborted) return;
    this.parts.log(text);
    if (method === undefined)
      this.server.send(failure(asId(id), RPC.refused, text)).catch(() => null);
  }

  private fail(call: Call, why: string): void {
    if (!this.forget(call)) return;
    this.outcomes.unanswered(call.releases ?? [], 'the server gave no answer');
    this.client.send(failure(asId(call.message.id), RPC.internal, this.parts.redactor.text(why)));
  }

  /** Whether the server has the request, and so must hear of this. */
  private cancel(id: Id | undefined): boolean {
    const call = this.requests.get(id ?? NaN);
    if (!call) return false;
    this.forget(call);
    call.cancelled.abort();
    this.outcomes.unanswered(call.releases ?? [], 'the client cancelled it');
    return call.releases !== undefined;
  }

  /** Whether the client was still waiting for its answer. */
  private forget(call: Call): boolean {
    const id = call.message.id ?? NaN;
    return this.requests.get(id) === call && this.requests.delete(id);
  }

  private fromServer(said: Message, spelt?: Buffer): void {
    const message = this.parts.redactor.message(said);
    const bytes = message === said ? spelt : undefined;
    const id = asId(message.id);
    if (message.method !== undefined) {
      if (id !== undefined) this.questions.set(id, message.method);
      this.relay(message, bytes);
      return;
    }
    const call = this.requests.get(id ?? NaN);
    // The answer to a cancelled call would reach the client unrecorded.
    if (id !== undefined && !call?.releases) return;
    this.client.send(message, { bytes });
    if (call && this.forget(call))
      this.outcomes.answered(call.message, call.releases ?? [], message, bytes);
  }

  private relay(message: Message, bytes: Buffer | undefined): void {
    const { method, params } = message;
    if (method === 'notifications/tasks/status') this.outcomes.taskChanged(params);
    const token = method === 'notifications/progress' ? params?.progressToken : undefined;
    const call = [...this.requests.values()].findLast(
      (open) => open.releases && (token === undefined || progressTokenOf(open) === token),
    );
    const related = asId(call?.message.id);
    if (token === undefined || !call?.notices) {
      this.client.send(message, { bytes, related });
      return;
    }
    // Progress may only rise, and the wait has used the first numbers.
    const shifted = { ...params };
    for (const key of ['progress', 'total'])
      if (typeof shifted[key] === 'number') shifted[key] += call.notices;
    this.client.send({ ...message, params: shifted }, { related });
  }

  private async end({ reason, hasFailed }: Departure): Promise<Departure> {
    this.isClosing = true;
    for (const call of this.hearings.keys()) call.cancelled.abort();
    for (const call of this.requests.values()) this.fail(call, reason);
    this.outcomes.abandonTasks();
    await Promise.all(this.hearings.values());
    return { reason: this.parts.redactor.text(reason), hasFailed };
  }
}

function progressTokenOf({ message }: Call): Id | undefined {
  return asId(objectAt(message.params, '_meta')?.progressToken);
}
