import {
  CERTIFICATE_FIELDS,
  expectBundleCertificate,
  expectChainIdentity,
  strictSpelling,
  type BundleHead,
} from './bundle.ts';
import { BUNDLE_FORMAT, eventHash, genesisHash, type ChainIdentity } from './chain.ts';
import { EvidenceError } from './errors.ts';
import { sha256 } from './hash.ts';
import { canonicalJson, type Json, type JsonObject } from './json.ts';
import type { SigningKey } from './keys.ts';
import { expectShape, expectText, expectTimestamp } from './shape.ts';

export type EventDraft = {
  type: string;
  timestamp: string;
  /** Leaves the payload out, and keeps its hash. */
  withhold?: boolean;
} & (
  | { payload: Json }
  /** Must be exactly the payload's JCS, as it is in a block. */
  | { payloadText: string }
);

/** Chains events one at a time, and keeps none of them. */
export class BundleBuilder {
  readonly chain: ChainIdentity;
  readonly genesis: string;
  count = 0;
  head: string;
  private timestamp = '';

  constructor({ chain_id, agent_id, created_at }: ChainIdentity) {
    this.chain = { chain_id, agent_id, created_at };
    expectChainIdentity(this.chain);
    this.head = this.genesis = genesisHash(this.chain);
  }

  /** Gives the event as one line of JSON, spelt as verifiers read it fastest. */
  append(draft: EventDraft): string {
    const { type, timestamp, withhold } = draft;
    const seqNumber = this.count + 1;
    expectText(type, 'event_type');
    expectTimestamp(timestamp, 'timestamp');
    if (timestamp < this.timestamp) {
      throw new EvidenceError(
        'chain',
        'the time is earlier than that of the event before',
        seqNumber,
      );
    }
    const payloadText = 'payloadText' in draft ? draft.payloadText : canonicalJson(draft.payload);
    const payloadHash = sha256(payloadText);
    const prevHash = this.head;
    this.head = eventHash(seqNumber, type, timestamp, payloadHash, prevHash);
    this.count = seqNumber;
    this.timestamp = timestamp;
    const payload = withhold ? '' : `,"payload":${strictSpelling(payloadText)}`;
    return `{"seq_number":${seqNumber},"event_type":${JSON.stringify(type)},"timestamp":"${timestamp}","payload_hash":"${payloadHash}","prev_hash":"${prevHash}","event_hash":"${this.head}"${payload}}`;
  }

  /**
   * Signs the chain as it stands.
   * @param extra More fields to sign. `block` is not among them: it marks a cell writer's own chain.
   */
  certify(key: Pick<SigningKey, 'sign'>, issuedAt: string, extra: JsonObject = {}): BundleHead {
    const taken = [...CERTIFICATE_FIELDS, 'block'].find((name) => Object.hasOwn(extra, name));
    expectShape(
      taken === undefined,
      'an extra certificate field',
      `named other than ${taken ?? ''}`,
    );
    const certificate = {
      format: BUNDLE_FORMAT,
      chain_id: this.chain.chain_id,
      agent_id: this.chain.agent_id,
      genesis_hash: this.genesis,
      event_count: this.count,
      head_hash: this.head,
      issued_at: issuedAt,
      ...extra,
    };
    expectBundleCertificate(certificate);
    const signature = key.sign(canonicalJson(certificate));
    return { format: BUNDLE_FORMAT, chain: this.chain, certificate, signature };
  }
}
