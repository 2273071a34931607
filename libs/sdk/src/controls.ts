import { randomHex } from '@aegis/evidence';
import {
  configResource,
  CONFIGURE_ACTION,
  nameOfOperation,
  type ControlsAnswer,
  type LeaseView,
  type RevocationTarget,
  type Scope,
  type ServiceName,
  type StopAnswer,
  type StopRequest,
  type TetherView,
} from '@aegis/protocol';
import type { Outbox } from './outbox.ts';
import type { Releaser, WaitOptions } from './releaser.ts';
import type { ReleaseResult } from './results.ts';

export interface LeaseQuery {
  /** Ended ones too. */
  all?: boolean | undefined;
  agent?: string | undefined;
  credential?: string | undefined;
}

/** What an operator stops and starts again. Stopping needs one signature; undoing it is a release like any other. */
export class Controls {
  constructor(
    private readonly outbox: Outbox,
    private readonly releaser: Releaser,
    private readonly stop: (request: StopRequest) => Promise<StopAnswer>,
  ) {}

  list(): Promise<ControlsAnswer> {
    return this.outbox.query({ kind: 'controls' });
  }

  /** Denies every release in the scope, by default the whole cell, from now on. */
  freeze(
    scope: Scope = {},
    { endLeases, reason }: { endLeases?: boolean | undefined; reason?: string | undefined } = {},
  ): Promise<StopAnswer> {
    return this.stop({
      kind: 'freeze',
      scope,
      end_leases: endLeases,
      reason,
      nonce: randomHex(16),
    });
  }

  /** For good. A lease is named by its release's id. */
  revoke(target: RevocationTarget, reason?: string): Promise<StopAnswer> {
    return this.stop({ kind: 'revoke', target, reason });
  }

  /** Ends the freezes with these ids, and no others that have come since. */
  unfreeze(ids: string[], options: WaitOptions = {}): Promise<ReleaseResult> {
    const operation = { type: 'unfreeze', ids } as const;
    return this.releaser.ask({ ...nameOfOperation(operation), operation, ...options });
  }

  /** Lifts the holds with these ids, which are those of the rollbacks that left them. */
  lift(ids: string[], options: WaitOptions = {}): Promise<ReleaseResult> {
    const operation = { type: 'lift', ids } as const;
    return this.releaser.ask({ ...nameOfOperation(operation), operation, ...options });
  }

  /** All for an operator, and its own for an agent. */
  async leases({ all = false, agent, credential }: LeaseQuery = {}): Promise<LeaseView[]> {
    const leases = new Map<string, LeaseView>();
    // Live ones first: one that ends meanwhile is then found again among the ended.
    for (const ended of all ? [false, true] : [false]) {
      const pages = await this.outbox.pages(
        { kind: 'leases', ended, agent, credential },
        (_, after) => ({ after }),
      );
      for (const lease of pages.flatMap((page) => page.leases))
        if (all || lease.status !== 'ended') leases.set(lease.id, lease);
    }
    return [...leases.values()];
  }

  async tethers(): Promise<TetherView[]> {
    const pages = await this.outbox.pages({ kind: 'tethers' }, (_, offset) => ({ offset }));
    return pages.flatMap((page) => page.tethers);
  }

  /** Has a service make a new key, and asks the gate to put it in force. The private key never leaves the service. */
  async rotate(
    service: ServiceName,
    options: WaitOptions = {},
  ): Promise<ReleaseResult & { key: string; sealingKey: string }> {
    const { key, endorsement, sealing_key } = await this.outbox.query({
      kind: 'next_key',
      service,
    });
    const resource = configResource('services', service);
    const result = await this.releaser.ask({
      action: CONFIGURE_ACTION,
      resource,
      set: { key, sealing_key, endorsement },
      ...options,
    });
    return { ...result, key, sealingKey: sealing_key };
  }
}
