import type { Restriction, Revocation } from './control-answers.ts';
import type { Erasure } from './evidence-answers.ts';
import type { Operation, Rollback } from './operations.ts';
import type { Holding, Release } from './release.ts';
import type { RevocationTarget } from './requests.ts';
import type { Stop } from './stops.ts';
import { Slot, type Archive, type Store, type Table } from './store.ts';
import { isoTime } from './time.ts';

export interface Tether extends Pick<Holding, 'agent' | 'key'> {
  ttlMs: number;
  instance: string | undefined;
  openedMs: number;
}

/** All that stands outside state, and that no rollback touches: what is stopped, tethered, tagged and erased. */
export class Controls {
  readonly freezes: Table<Restriction & { sequence: number }>;
  readonly holds: Table<Restriction>;
  /** Only ever grows. */
  readonly revocations: Table<Revocation>;
  /** The live ones. An id is never used twice, so one that is not here is severed. */
  readonly tethers: Table<Tether>;
  readonly tags: Table<{ revision: number; timeMs: number }>;
  /** Kept after their holds are lifted, since the permits that they undid stay void. */
  readonly rollbacks: Table<{ rollback: Rollback; sequence: number }>;
  /** Stops, recoveries and restores that have had their effect, so that none has it twice. */
  readonly spent: Table<true>;
  /** The JCS of each recovery that awaits the AEGIS key, by id. */
  readonly attestedRecoveries: Table<string>;
  /** By the attachment's hash. */
  readonly erasures: Archive<Erasure>;
  private readonly restored: Slot<{ timeMs: number }>;

  constructor(store: Store) {
    this.freezes = store.table('freezes');
    this.holds = store.table('holds');
    this.revocations = store.table('revocations');
    this.tethers = store.table('tethers');
    this.tags = store.table('tags');
    this.rollbacks = store.table('rollbacks');
    this.spent = store.table('spent-orders');
    this.attestedRecoveries = store.table('attested-recoveries');
    this.erasures = store.archive('erasures');
    this.restored = new Slot(store, 'restored', { timeMs: 0 });
  }

  /** When the ledger was last restored from a copy; 0 if never. */
  get restoredMs(): number {
    return this.restored.value.timeMs;
  }

  /** Says so if this name or key is revoked. */
  revocationOf({ agent, key }: Pick<Holding, 'agent' | 'key'>): string | undefined {
    if (this.revocations.size === 0) return undefined;
    return this.revoked({ type: 'agent', id: agent }) ?? this.revoked({ type: 'key', id: key });
  }

  revoked(target: RevocationTarget): string | undefined {
    const revocation = this.revocations.get(revocationKey(target));
    if (!revocation) return undefined;
    const {
      target: { type, id },
      by,
      at,
      reason,
    } = revocation;
    return `${type} ${id} was revoked by ${by} at ${at}${reason ? `: ${reason}` : ''}`;
  }

  stop({ id, by, request }: Stop, sequence: number, timeMs: number): void {
    const note = { by, at: isoTime(timeMs), reason: request.reason };
    if (request.kind === 'freeze')
      return void this.freezes.set(id, { id, scope: request.scope, ...note, sequence });
    const { target } = request;
    if (!this.revoked(target)) this.revocations.set(revocationKey(target), { target, ...note });
    if (target.type === 'tether') this.tethers.delete(target.id);
  }

  /** What a permitted operation does here. */
  operate(operation: Operation, { id, origin }: Release, timeMs: number, tagTimeMs: number): void {
    if (operation.type === 'tag')
      this.tags.set(operation.name, { revision: operation.revision, timeMs: tagTimeMs });
    else if (operation.type === 'rollback') {
      const reason = `rollback to revision ${operation.revision}`;
      this.holds.set(id, {
        id,
        scope: operation.scope,
        by: origin.agent,
        at: isoTime(timeMs),
        reason,
      });
    } else if (operation.type === 'erase') {
      const erasure = { release: id, by: origin.agent, at: isoTime(timeMs) };
      for (const hash of operation.hashes)
        if (!this.erasures.get(hash)) this.erasures.set(hash, erasure);
    } else
      for (const lifted of operation.ids)
        this[operation.type === 'lift' ? 'holds' : 'freezes'].delete(lifted);
  }

  /** What was lost may have severed any tether, or frozen anything. */
  restore(id: string, sequence: number, timeMs: number): void {
    this.restored.value.timeMs = timeMs;
    this.restored.save();
    const reason = 'the ledger was restored from a copy that may lack its latest events';
    this.freezes.set(id, {
      id,
      scope: {},
      by: 'signer-aegis',
      at: isoTime(timeMs),
      reason,
      sequence,
    });
    for (const tether of this.tethers.keys()) this.tethers.delete(tether);
  }
}

/** Agents, operators, auditors and lenses share their names. */
function revocationKey({ type, id }: RevocationTarget): string {
  return `${type === 'operator' || type === 'auditor' || type === 'lens' ? 'agent' : type} ${id}`;
}
