import { changedName } from '@aegis/policy';
import type { Replay } from '../replay.ts';
import type { Span } from './log.ts';

/** What a permit allows, and when. Once it has a lease, the times are the lease's. */
export interface Permit extends Span {
  id: string;
  agent: string;
  key: string;
  action: string;
  resource: string;
  /** Its resource and each name that it changes. The policy has judged no other, not even those below. */
  names: string[];
  isLeased: boolean;
}

/** Gathers the permits that could bear on a span of time, or that a log names. */
export class Permits {
  readonly byId = new Map<string, Permit>();
  /** The times of the first and the last block of the AEGIS-key signer. */
  readonly ledger: Span = { fromMs: Infinity, toMs: -Infinity };
  private readonly live = new Set<Permit>();
  private hasNewStop = false;

  constructor(
    private readonly replay: Replay,
    isWanted: (permit: Permit) => boolean,
  ) {
    const { byId, live } = this;
    const change = (ids: string[], update: (permit: Permit) => void): void => {
      for (const permit of ids.flatMap((id) => byId.get(id) ?? [])) update(permit);
    };
    replay.cell.observe({
      ended: ({ id, origin: { agent, key }, request }, { outcome, timeMs, expiresMs = 0 }) => {
        if (outcome !== 'permitted') return;
        const { action, resource, changes = [], credential } = request;
        const names = [...new Set([resource, ...changes.map(changedName)])];
        const permit = {
          id,
          agent,
          key,
          action,
          resource,
          names,
          fromMs: timeMs,
          toMs: expiresMs,
          isLeased: false,
        };
        // How long its lease will last is not known yet.
        if (!isWanted(credential === undefined ? permit : { ...permit, toMs: Infinity })) return;
        byId.set(id, permit);
        live.add(permit);
      },
      stopped: () => (this.hasNewStop = true),
    });
    replay.replica.listen({
      'lease.granted': ({ releases, expires_ms }, { timeMs }) =>
        change(releases, (permit) => {
          Object.assign(permit, { isLeased: true, fromMs: timeMs, toMs: expires_ms });
          live.add(permit);
        }),
      'lease.renewed': ({ releases, expires_ms }) =>
        change(releases, (permit) => (permit.toMs = expires_ms)),
      'lease.ended': ({ releases }, { timeMs }) =>
        change(releases, (permit) => cut(permit, timeMs)),
      'lease.refused': ({ releases }, { timeMs }) =>
        change(releases, (permit) => cut(permit, timeMs)),
    });
  }

  /** Call after each block of the AEGIS-key signer, where a revocation takes effect. */
  advance(timeMs: number): void {
    this.ledger.fromMs = Math.min(this.ledger.fromMs, timeMs);
    this.ledger.toMs = timeMs;
    if (!this.hasNewStop) return;
    this.hasNewStop = false;
    const { controls } = this.replay.cell;
    for (const permit of this.live) {
      if (controls.revocationOf(permit) ?? controls.revoked({ type: 'lease', id: permit.id }))
        cut(permit, timeMs);
      if (permit.toMs <= timeMs) this.live.delete(permit);
    }
  }
}

function cut(permit: Permit, timeMs: number): void {
  permit.toMs = Math.min(permit.toMs, timeMs);
}
