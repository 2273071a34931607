import {
  EvidenceError,
  isHex32,
  merkleRoot,
  releaseId,
  releaseRef,
  requestHash,
  statementId,
  statementText,
  verifySignature,
  type JsonObject,
  type Statement,
} from '@aegis/evidence';
import { AEGIS, CORTEX } from './lineage.ts';
import { listIn, objectIn, payloadOf, requestOf, textsIn } from './payloads.ts';

/** One thing that the ledger says of a release. */
export interface Step {
  /** An event's type, or the kind of a request. */
  type: string;
  /** A writer, or whoever signed the request. */
  by: string;
  detail: JsonObject;
  /** It belongs to a release that erases one of the attachments. */
  erasure?: true;
  /** Of a statement. */
  id?: string;
}

const WRITERS: Record<string, RegExp> = {
  'lens.voted': /^lens-/,
  ...Object.fromEntries(
    ['opened', 'staged', 'dropped'].map((verb) => [`case.${verb}`, /^lens-swarm$/]),
  ),
  'quorum.tallied': /^quorum$/,
  'release.attested': new RegExp(`^${CORTEX}$`),
  'release.declined': new RegExp(`^${CORTEX}$`),
  ...Object.fromEntries(
    [
      'release.permitted',
      'release.refused',
      'permit.redeemed',
      'redemption.refused',
      'stop.ordered',
    ].map((type) => [type, new RegExp(`^${AEGIS}$`)]),
  ),
  ...Object.fromEntries(
    ['granted', 'refused', 'renewed', 'ended'].map((verb) => [`lease.${verb}`, /^custody$/]),
  ),
};
const FROM_ANYONE = ['vote', 'verdict', 'cancel'];
const FROM_THE_REQUESTER = ['report', 'record', 'renew', 'give_back'];

export function isEnvelope(writer: string, type: string): boolean {
  return writer === 'capture' && (type === 'requests.received' || type === 'records.received');
}

/** Picks out what concerns one release from events in the ledger's order. A dossier's maker and its verifier both use it. */
export class Story {
  agent: string | undefined;
  ref: string | undefined;
  /** The release's id, and those of the statements that go back to it. */
  private readonly ids: Set<string>;
  private readonly attachments = new Set<string>();
  private readonly erasures = new Set<string>();

  constructor(
    private readonly cell: string,
    private readonly release: string,
  ) {
    this.ids = new Set([release]);
  }

  /** Spares parsing nearly everything once the request has been found. */
  mayConcern(writer: string, type: string, payload: string): boolean {
    if (this.ref === undefined) return isEnvelope(writer, type);
    if (this.attachments.size > 0 && payload.includes('aegis/attachments')) return true;
    // An escape in a request could spell anything.
    if (payload.includes('\\u')) return true;
    for (const id of this.ids) if (payload.includes(id)) return true;
    for (const ref of this.erasures) if (payload.includes(ref)) return true;
    return false;
  }

  concerns(agent: string, text: string): boolean {
    const { kind, release, against, idempotency_key: key, operation, replaces } = requestOf(text);
    if (this.ref === undefined)
      return (
        kind === 'release' &&
        typeof key === 'string' &&
        releaseId(this.cell, agent, key) === this.release
      );
    if (kind === 'release') {
      const { type, hashes } = objectIn(operation);
      return type === 'erase' && textsIn(hashes).some((hash) => this.attachments.has(hash));
    }
    if (kind === 'statement') return this.ids.has(objectIn(against).id as string);
    if (kind === 'modify') return replaces === this.release;
    const kinds = agent === this.agent ? [...FROM_ANYONE, ...FROM_THE_REQUESTER] : FROM_ANYONE;
    return release === this.release && kinds.includes(kind as string);
  }

  /** Takes a request that `concerns` the release. */
  takeRequest(agent: string, text: string): Step {
    const detail = requestOf(text);
    const step: Step = { type: detail.kind as string, by: agent, detail };
    for (const hash of attachmentsIn(detail)) this.attachments.add(hash);
    if (detail.kind === 'statement') {
      step.id = statementId(this.cell, agent, requestHash(text));
      this.ids.add(step.id);
    } else if (detail.kind === 'release' && this.ref === undefined) {
      this.agent = agent;
      this.ref = this.refOf(agent, text);
    } else if (detail.kind === 'release') {
      this.erasures.add(this.refOf(agent, text));
      step.erasure = true;
    }
    return step;
  }

  refOf(agent: string, text: string): string {
    const key = requestOf(text).idempotency_key;
    return releaseRef(
      releaseId(this.cell, agent, typeof key === 'string' ? key : ''),
      requestHash(text),
    );
  }

  /** @throws EvidenceError if an envelope that concerns the release is not signed. */
  takeEvent(writer: string, type: string, payload: string): Step[] {
    const detail = payloadOf(payload);
    if (isEnvelope(writer, type)) return this.takeEnvelope(detail);
    if (!Object.hasOwn(WRITERS, type) || !WRITERS[type]?.test(writer)) return [];
    const named = textsIn(detail.releases);
    const subject =
      type === 'stop.ordered'
        ? objectIn(requestOf(textsIn([detail.text ?? ''])[0] ?? '').target).id
        : detail[type.startsWith('case.') ? 'case' : 'release'];
    const isOwn =
      subject === this.release ||
      named.includes(type.startsWith('lease.') ? this.release : (this.ref ?? ''));
    if (isOwn) return [{ type, by: writer, detail }];
    const isErasure = type.startsWith('release.') && named.some((ref) => this.erasures.has(ref));
    return isErasure ? [{ type, by: writer, detail, erasure: true }] : [];
  }

  private takeEnvelope(envelope: JsonObject): Step[] {
    const { agent, requests } = envelope;
    if (typeof agent !== 'string') return [];
    const steps = textsIn(requests).flatMap((text) =>
      this.concerns(agent, text) ? [this.takeRequest(agent, text)] : [],
    );
    if (steps.length === 0 || isSigned(this.cell, envelope)) return steps;
    throw new EvidenceError(
      'signature',
      "the envelope's signature does not verify under the key that it names",
    );
  }
}

/** The hashes of a request's attachments. */
export function attachmentsIn(request: JsonObject): string[] {
  return listIn(request.attachments)
    .map((attachment) => objectIn(attachment).hash)
    .filter(isHex32);
}

export function isSigned(cell: string, envelope: JsonObject): boolean {
  const hashes = listIn(envelope.requests).map((item) =>
    typeof item === 'string' ? requestHash(item) : objectIn(item).hash,
  );
  if (!hashes.every(isHex32)) return false;
  const statement = { ...envelope, cell, root: merkleRoot(hashes) } as Statement;
  return verifySignature(statement.key, statementText(statement), envelope.signature as string);
}
