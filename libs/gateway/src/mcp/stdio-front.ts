import type { Readable, Writable } from 'node:stream';
import { decodeUtf8, isObject } from '@aegis/evidence';
import { GatewayError, messageOf } from '../error.ts';
import { readLines } from './lines.ts';
import { asClientMessage, asId, failure, idOf, parseClientJson, RPC } from './messages.ts';
import type { Client, Id, Message } from './messages.ts';
import { Session, type SessionParts } from './session.ts';

interface Batch {
  awaited: Set<Id>;
  answers: Message[];
}

/**
 * Serves one client until its input ends.
 * @throws GatewayError if the server goes first, or fails.
 */
export async function serveStdio(
  parts: SessionParts,
  input: Readable,
  output: Writable,
): Promise<void> {
  const client = new LineClient(output);
  const session = new Session(parts, client);
  const take = (value: unknown): void => {
    try {
      const message = asClientMessage(value);
      if (message.method === 'notifications/cancelled')
        client.settle(asId(message.params?.requestId));
      session.fromClient(message);
    } catch (error) {
      client.send(failure(idOf(value), RPC.invalid, messageOf(error)));
    }
  };
  const onLine = (line: Buffer): void => {
    try {
      const value = parseClientJson(decodeUtf8(line));
      if (!Array.isArray(value) || value.length === 0) {
        take(value);
        return;
      }
      client.expectBatch(value);
      value.forEach(take);
    } catch (error) {
      client.send(failure(lenientIdOf(line), RPC.parse, messageOf(error)));
    }
  };
  readLines(input, onLine, (problem) => client.send(failure(undefined, RPC.invalid, problem)));
  const left = new Promise<undefined>((resolve) =>
    input.on('end', resolve).on('error', () => resolve(undefined)),
  );
  const wentFirst = await Promise.race([session.ended, left]);
  input.destroy();
  if (!wentFirst) await session.close();
  const { reason, hasFailed } = await session.ended;
  if (wentFirst || hasFailed) throw new GatewayError('server_failed', reason);
}

/** The server gets a batch's messages one by one, and the client gets their answers as a batch. */
class LineClient implements Client {
  private readonly batches = new Map<Id, Batch>();

  constructor(private readonly output: Writable) {}

  send(message: Message, { bytes }: { bytes?: Buffer | undefined } = {}): void {
    if (message.method === undefined && this.settle(asId(message.id), message)) return;
    this.output.write(bytes ?? `${JSON.stringify(message)}\n`);
  }

  expectBatch(items: unknown[]): void {
    const ids = items.flatMap((item) =>
      isObject(item) && 'method' in item ? (idOf(item) ?? []) : [],
    );
    const batch: Batch = {
      awaited: new Set(ids.filter((id) => !this.batches.has(id))),
      answers: [],
    };
    for (const id of batch.awaited) this.batches.set(id, batch);
  }

  /** Whether the request was one of a batch. */
  settle(id: Id = NaN, answer?: Message): boolean {
    const batch = this.batches.get(id);
    if (!batch) return false;
    this.batches.delete(id);
    batch.awaited.delete(id);
    if (answer) batch.answers.push(answer);
    if (batch.awaited.size === 0 && batch.answers.length > 0)
      this.output.write(`${JSON.stringify(batch.answers)}\n`);
    return true;
  }
}

/** Ambiguous JSON is refused under its own id, so that the caller does not wait in vain. */
function lenientIdOf(line: Buffer): Id | undefined {
  try {
    return idOf(JSON.parse(line.toString()));
  } catch {
    return undefined;
  }
}
