import { handoverText, verifySignature, type Handover, type SignerKeys } from '@aegis/evidence';
import { changedName, type Change } from '@aegis/policy';
import type { ServiceDocument } from './config-documents.ts';
import { configEntryOf } from './config-names.ts';
import { Slot, type Store } from './store.ts';

interface Rows {
  /** Each writer's keys, oldest first, with the first stream sequence at which each one signs. */
  keys: Record<string, [sequence: number, key: string][]>;
  lineage: { handover: Handover; revision: number }[];
  quarantined: string[];
}

/** Which key signs for each writer, now and at any earlier place in the stream. */
export class Roster {
  private readonly rows: Slot<Rows>;

  constructor(
    private readonly cell: string,
    store: Store,
  ) {
    this.rows = new Slot(store, 'roster', { keys: {}, lineage: [], quarantined: [] });
  }

  keyOf(writer: string, sequence = Infinity): string | undefined {
    const { keys } = this.rows.value;
    return Object.hasOwn(keys, writer)
      ? keys[writer]?.findLast(([from]) => from <= sequence)?.[1]
      : undefined;
  }

  hasEverUsed(key: string): boolean {
    return Object.values(this.rows.value.keys).some((keys) =>
      keys.some(([, used]) => used === key),
    );
  }

  /** The handovers behind the keys that sign under a configuration. */
  lineage(config = Infinity): Handover[] {
    return this.rows.value.lineage
      .filter(({ revision }) => revision <= config)
      .map(({ handover }) => handover);
  }

  isQuarantined(lens: string): boolean {
    return this.rows.value.quarantined.includes(lens);
  }

  quarantine(lens: string): void {
    this.rows.value.quarantined.push(lens);
    this.rows.save();
  }

  /** From that sequence on, no other key is accepted for the writer. A new key ends a lens's quarantine. */
  assign(writer: string, key: string, sequence: number): void {
    const rows = this.rows.value;
    (rows.keys[writer] ??= []).push([sequence, key]);
    rows.quarantined = rows.quarantined.filter((lens) => `lens-${lens}` !== writer);
    this.rows.save();
  }

  /** What both signers must sign for these changes, if they replace a signer's key. */
  handoverFor(changes: readonly Change[] = []): { keys: SignerKeys; text: string } | undefined {
    const next = new Map(serviceKeysIn(changes));
    if (!next.has('signer-cortex') && !next.has('signer-aegis')) return undefined;
    const after = (writer: string): string => next.get(writer) ?? this.keyOf(writer) ?? '';
    const keys = { cortex: after('signer-cortex'), aegis: after('signer-aegis') };
    return { keys, text: handoverText(this.cell, this.rows.value.lineage.length + 1, keys) };
  }

  isSignedBy(writer: string, text: string, signature: string | undefined): signature is string {
    return signature !== undefined && verifySignature(this.keyOf(writer) ?? '', text, signature);
  }

  addHandover(handover: Handover, revision: number): void {
    this.rows.value.lineage.push({ handover, revision });
    this.rows.save();
  }
}

export function serviceKeysIn(changes: readonly Change[]): [service: string, key: string][] {
  return changes.flatMap((change): [string, string][] => {
    const entry = configEntryOf(changedName(change));
    return entry?.section === 'services' && 'set' in change
      ? [[entry.name, (change.document as ServiceDocument).key]]
      : [];
  });
}

/** A service signs this with its present key for a next one that it has saved, so nobody can name a key that it lacks. */
export function endorsementText(
  cell: string,
  service: string,
  { key, sealing_key }: Omit<ServiceDocument, 'endorsement'>,
): string {
  return JSON.stringify({ cell, format: 'aegis-next-key/1', key, sealing_key, service });
}
