import { canonicalJson } from '@aegis/evidence';
import { recoveryFor, type Draft, type RecoveryOrder } from '@aegis/protocol';
import { SHELVED } from './files/shelf.ts';
import type { Runtime } from './runtime.ts';

/** A signer's part in letting an operator back in. The order is read once, at start. */
export class RecoveryDesk {
  private order: RecoveryOrder | undefined;

  constructor(private readonly runtime: Runtime) {
    this.order = runtime.parts.shelf.get(SHELVED.recovery) as RecoveryOrder | undefined;
  }

  /** The Cortex key signs first, and the AEGIS key only what the Cortex key has. */
  decide(type: 'recovery.attested' | 'recovery.permitted', nowMs: number): Draft | undefined {
    const { cell, parts } = this.runtime;
    if (!this.order) return undefined;
    const isDone = cell.controls.spent.has(this.order.id);
    const payload = isDone ? undefined : recoveryFor(cell, this.order, nowMs);
    if (typeof payload === 'object') {
      const isAttested =
        cell.controls.attestedRecoveries.get(payload.id) === canonicalJson(payload);
      return isAttested === (type === 'recovery.permitted') ? { type, payload } : undefined;
    }
    if (payload) parts.log.error(`the recovery is refused: ${payload}`);
    // The outcome takes the order's place, for `aegis recover` to read.
    parts.shelf.set(SHELVED.recoveryOutcome, { id: this.order.id, refusal: payload });
    parts.shelf.delete(SHELVED.recovery);
    this.order = undefined;
    return undefined;
  }
}
