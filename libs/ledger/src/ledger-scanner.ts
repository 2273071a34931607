import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { LedgerDamage, Refusal, unavailable, type LedgerMessage } from '@aegis/protocol';
import type { NatsConnection } from '@nats-io/transport-node';
import { API_PREFIX, callApi, STREAM } from './jetstream-api.ts';
import type { Runtime } from './runtime.ts';

/** Even at 1 MiB each, in base64, these stay below the 64 MiB at which NATS drops a connection. */
const MOST_AT_ONCE = 32;
const BATCH_BYTES = 1 << 20;
const POLL_MS = 100;
/** The gate counts as busy for this long after a release has moved. */
const BUSY_MS = 250;
/** While it is, scans rest this many times as long as they have worked. */
const REST_FACTOR = 3;

/**
 * Reads old messages by sequence, for work that can wait. All of a service's scans take turns, a small
 * batch each, since they share its connection and its thread with the gate.
 */
export class LedgerScanner {
  private turn: Promise<unknown> = Promise.resolve();
  private busyUntilMs = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly connection: NatsConnection,
  ) {
    runtime.cell.observe({ opened: () => (this.busyUntilMs = performance.now() + BUSY_MS) });
  }

  /** @throws Refusal, also when the ledger lacks the message `atLeast`. */
  async lastSequence(atLeast = 0): Promise<number> {
    const { state } = await callApi<{ state: { last_seq: number } }>(
      this.connection,
      `${API_PREFIX}STREAM.INFO.${STREAM}`,
    ).catch(unreadable);
    if (state.last_seq >= atLeast) return state.last_seq;
    throw new Refusal(
      'ledger_shorter',
      `the cell's ledger ends at message ${state.last_seq}, before message ${atLeast}; if it once had that message, it was cut, restored from an older copy or recreated`,
    );
  }

  /**
   * Every message after that one, without end; an empty batch each time that it has waited for more.
   * @throws Refusal
   */
  async *scan(after: number): AsyncGenerator<LedgerMessage[], never> {
    let last = after;
    let size = 1;
    for (;;) {
      if (after >= last) last = await this.lastSequence(after);
      if (after === last) {
        await sleep(POLL_MS);
        yield [];
        continue;
      }
      const batch = await this.inTurn(() => this.read(after, Math.min(size, last - after)));
      const bytes = batch.reduce((sum, message) => sum + message.bytes.length, 1);
      size = Math.min(MOST_AT_ONCE, size * 2, Math.ceil((BATCH_BYTES * batch.length) / bytes));
      after += batch.length;
      yield batch;
    }
  }

  /** Runs a short task when the gate can spare the time. */
  inTurn<T>(task: () => T | Promise<T>): Promise<T> {
    let startedMs = 0;
    const result = this.turn.then(() => {
      startedMs = performance.now();
      return task();
    });
    const rest = (): Promise<void> => {
      const nowMs = performance.now();
      return nowMs < this.busyUntilMs
        ? sleep(Math.min((nowMs - startedMs) * REST_FACTOR, BUSY_MS))
        : nextTurn();
    };
    this.turn = result.then(rest, rest);
    return result;
  }

  private read(after: number, count: number): Promise<LedgerMessage[]> {
    return Promise.all(
      Array.from({ length: count }, async (_, index) => {
        const sequence = after + index + 1;
        const message = await this.runtime.parts.ledger.read(sequence).catch(unreadable);
        if (message) return message;
        throw new Refusal('ledger_damaged', `the ledger is cut: message ${sequence} is missing`);
      }),
    );
  }
}

function unreadable(error: unknown): never {
  if (error instanceof LedgerDamage) throw new Refusal('ledger_damaged', error.message);
  throw unavailable(`the ledger cannot be read: ${(error as Error).message}`);
}
