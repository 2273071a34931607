import {
  EvidenceError,
  followTrustedLineage,
  releaseId,
  releaseRef,
  requestHash,
  type Handover,
  type Json,
  type JsonObject,
  type Trust,
} from '@aegis/evidence';
import { AEGIS, CORTEX } from './lineage.ts';
import { listIn, objectIn, payloadOf, requestOf, textsIn } from './payloads.ts';

const SERVICE_RESOURCE = /^aegis\/services\/([^/]+)$/;
/** A request cannot name a service's resource without that word, or an escape that hides it. */
const MAY_NAME_A_SERVICE = /services|\\u/;

type WriterKey = [writer: string, key: string];

/** An open release that would give services new keys. */
interface Rotation {
  ref: string;
  keys: WriterKey[];
  attested: JsonObject | null;
}

export interface KeyState {
  keys: WriterKey[];
  lineage: Handover[];
  quarantined: string[];
  rotations: Rotation[];
}

/** Which key signs for each writer. A key changes only by a release that both signers signed. */
export class KeyBook {
  readonly lineage: Handover[];
  readonly quarantined: Set<string>;
  private readonly keys: Map<string, string>;
  private readonly rotations: Map<string, Rotation>;

  constructor(
    private readonly trust: Trust,
    state?: KeyState,
  ) {
    const first: WriterKey[] = [
      [AEGIS, trust.keys.aegis],
      [CORTEX, trust.keys.cortex],
    ];
    this.keys = new Map(state?.keys ?? first);
    this.lineage = [...(state?.lineage ?? [])];
    this.quarantined = new Set(state?.quarantined);
    this.rotations = new Map(state?.rotations.map((one) => [one.ref, { ...one }]));
    this.checkSigners();
  }

  keyOf(writer: string): string | undefined {
    return this.keys.get(writer);
  }

  snapshot(): KeyState {
    return structuredClone({
      keys: [...this.keys],
      lineage: this.lineage,
      quarantined: [...this.quarantined],
      rotations: [...this.rotations.values()],
    });
  }

  /** Takes the cell's first event, which the trust file pins. */
  create(payload: string): void {
    for (const [writer, key] of Object.entries(objectIn(payloadOf(payload).writers)))
      if (typeof key === 'string') this.keys.set(writer, key);
    this.checkSigners();
  }

  /** Takes an event of a valid block, and says whether it bore on a key. */
  read(writer: string, type: string, payload: string): boolean {
    if (writer === 'capture' && type === 'requests.received')
      return MAY_NAME_A_SERVICE.test(payload) && this.note(payloadOf(payload));
    if (this.rotations.size === 0 || !type.startsWith('release.')) return false;
    if (writer !== (type === 'release.attested' ? CORTEX : AEGIS)) return false;
    const said = payloadOf(payload);
    const named = textsIn(said.releases).flatMap((ref) => this.rotations.get(ref) ?? []);
    for (const rotation of named) {
      if (type === 'release.attested') rotation.attested = said;
      else this.rotations.delete(rotation.ref);
      if (type === 'release.permitted') this.rotate(rotation, said);
    }
    return named.length > 0;
  }

  private note({ agent, requests }: JsonObject): boolean {
    let found = false;
    for (const text of textsIn(requests).filter((one) => MAY_NAME_A_SERVICE.test(one))) {
      const { idempotency_key: key, changes } = requestOf(text);
      const keys = listIn(changes).flatMap(keyIn);
      if (keys.length === 0 || typeof agent !== 'string' || typeof key !== 'string') continue;
      const ref = releaseRef(releaseId(this.trust.cell, agent, key), requestHash(text));
      if (!this.rotations.has(ref)) this.rotations.set(ref, { ref, keys, attested: null });
      found = true;
    }
    return found;
  }

  private rotate({ keys, attested }: Rotation, permitted: JsonObject): void {
    if (!attested || attested.config !== permitted.config) return;
    if (attested.changes_root !== permitted.changes_root) return;
    for (const [writer, key] of keys) {
      this.keys.set(writer, key);
      this.quarantined.delete(writer);
    }
    if (!keys.some(([writer]) => writer === AEGIS || writer === CORTEX)) return;
    const next = { aegis: this.keyOf(AEGIS), cortex: this.keyOf(CORTEX) };
    this.lineage.push({
      aegis: permitted.handover,
      cortex: attested.handover,
      keys: next,
    } as Handover);
    this.checkSigners();
  }

  private checkSigners(): void {
    const { aegis, cortex } = followTrustedLineage(this.trust, this.lineage);
    if (aegis !== this.keyOf(AEGIS) || cortex !== this.keyOf(CORTEX))
      throw new EvidenceError(
        'signature',
        "the signers' keys do not descend from the trust file's",
      );
  }
}

function keyIn(change: Json): WriterKey[] {
  const { set, document } = objectIn(change);
  const writer = typeof set === 'string' ? SERVICE_RESOURCE.exec(set)?.[1] : undefined;
  const { key } = objectIn(document);
  return writer !== undefined && typeof key === 'string' ? [[writer, key]] : [];
}
