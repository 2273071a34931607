import {
  authenticStop,
  parseEnvelope,
  Refusal,
  stopOf,
  textOf,
  type Stop,
  type StopOrder,
} from '@aegis/protocol';
import type { Runtime } from './runtime.ts';

const PREFIX = 'stop-';

/**
 * Stops that a service has taken straight from an operator. Each is in force here at once, and waits on
 * the shelf until the ledger has it. A revocation stays there for good, so that a ledger restored from an
 * older copy gets it again.
 */
export class StopJournal {
  private readonly waiting = new Map<string, Stop>();

  constructor(private readonly runtime: Runtime) {
    const { shelf } = runtime.parts;
    for (const name of shelf.keys()) {
      if (!name.startsWith(PREFIX)) continue;
      const stop = stopOf(shelf.get(name) as StopOrder);
      this.waiting.set(stop.id, stop);
    }
    runtime.stops = this;
    runtime.cell.observe({
      // One that came by relay must outlast a restore too, and its author may be gone by then.
      stopped: ({ id, request, order }) =>
        request.kind === 'revoke' &&
        this.attempt(() => shelf.get(PREFIX + id) ?? shelf.set(PREFIX + id, order)),
    });
  }

  /** Whether a freeze is in force here that the ledger lacks. */
  get hasUnrecordedFreeze(): boolean {
    return [...this.waiting.values()].some(
      ({ id, request }) => request.kind === 'freeze' && !this.isRecorded(id),
    );
  }

  /** Those that the ledger, as far as it has been read, does not have. */
  unrecorded(): Stop[] {
    if (this.waiting.size === 0) return [];
    for (const { id, request } of this.waiting.values()) {
      if (!this.isRecorded(id)) continue;
      this.waiting.delete(id);
      if (request.kind === 'freeze') this.runtime.parts.shelf.delete(PREFIX + id);
    }
    return [...this.waiting.values()];
  }

  isRecorded(id: string): boolean {
    return this.runtime.cell.controls.spent.has(id);
  }

  /**
   * Judged on the last state read, however old: stopping must work when the ledger does not.
   * @param isKnownLease Whether this service knows of a lease under that release.
   * @throws Refusal
   */
  take(
    bytes: Uint8Array,
    isKnownLease: (release: string) => boolean,
  ): { stop: Stop; journaled: boolean } {
    const { cell, requests, ...signed } = parseEnvelope(textOf(bytes));
    const [text = '', ...more] = requests;
    if (more.length > 0)
      throw new Refusal('malformed', 'a freeze or a revocation travels alone in its envelope');
    const stop = authenticStop(
      this.runtime.cell,
      { ...signed, text, received_ms: this.runtime.nowMs() },
      cell,
    );
    if (this.isRecorded(stop.id)) return { stop, journaled: true };
    this.checkTarget(stop, isKnownLease);
    this.waiting.set(stop.id, stop);
    this.runtime.wake();
    return {
      stop,
      journaled: this.attempt(() => this.runtime.parts.shelf.set(PREFIX + stop.id, stop.order)),
    };
  }

  /** For an order that the AEGIS-key signer found invalid. */
  discard(id: string): void {
    if (this.waiting.delete(id)) this.runtime.parts.shelf.delete(PREFIX + id);
  }

  /** A full disk must not stand in the way of a stop. */
  attempt(write: () => unknown): boolean {
    try {
      write();
      return true;
    } catch (error) {
      this.runtime.parts.log.error(error, 'a stop is in force, but could not be saved');
      return false;
    }
  }

  /** A mistyped name must not look like a successful stop. */
  private checkTarget({ request }: Stop, isKnownLease: (release: string) => boolean): void {
    const { state, controls, roster } = this.runtime.cell;
    const { configuration } = state;
    if (request.kind === 'freeze') {
      const { agent } = request.scope;
      if (agent !== undefined && !this.runtime.cell.identity(agent))
        throw new Refusal('not_found', `there is no agent ${agent}`);
      return;
    }
    const { type, id } = request.target;
    if (type === 'key' && roster.hasEverUsed(id))
      throw new Refusal('conflict', "that is a service's key; replace it with `aegis rotate`");
    const exists = {
      lease: () => isKnownLease(id),
      tether: () => controls.tethers.has(id),
      agent: () => configuration.agents.has(id),
      operator: () => configuration.operators.has(id),
      auditor: () => configuration.auditors.has(id),
      lens: () => configuration.lenses.has(id),
      // A key that was removed from its owner can still be barred from coming back.
      key: () => true,
    }[type]();
    if (!exists && !controls.revoked(request.target)) {
      throw new Refusal(
        'not_found',
        `there is no ${type === 'tether' ? 'live ' : ''}${type} ${id}`,
      );
    }
  }
}
