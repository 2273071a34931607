import {
  asStructure,
  atEvent,
  checkCertified,
  decodeExactUtf8,
  EvidenceError,
  expectCount,
  expectFields,
  expectHex32,
  expectShape,
  expectSignature,
  expectText,
  isObject,
  nothingChecked,
  parseStrictJson,
  publicKeyFromPem,
  sha256,
  verifySignature,
  type ChainIdentity,
  type JsonObject,
} from '@aegis/evidence';
import { JsonReader, VALUE_END } from './json-reader.ts';
import { split } from './lines.ts';
import { readObjectAround } from './members.ts';
import { pythonJsonOf } from './python-json.ts';
import type { Source } from './source.ts';

const EVENT_FIELDS = [
  'seq',
  'event_type',
  'timestamp',
  'payload_hash',
  'prev_hash',
  'event_hash',
] as const;
// The hashed fields are joined with nothing between them. Only this shape fixes where the type ends.
const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?$/;

export interface CheckedDfahBundle {
  chain: ChainIdentity;
  certificate: JsonObject;
  events: number;
  /** DFAH-Bench itself stores no payloads, only their hashes. */
  withheld: number;
}

/** Verifies a DFAH-Bench bundle under the caller's key. Its events are numbered from 0, in faults too. */
export async function verifyDfahBundle(
  source: Source,
  publicKey: string,
): Promise<CheckedDfahBundle> {
  const reader = new JsonReader(source.chunks());
  const events = new DfahEvents();
  let chainText = '{}';
  const { text } = await readObjectAround(reader, 'chain', async () => {
    const around = await readObjectAround(reader, 'events', async () => {
      for await (const bytes of reader.itemBatches()) events.addBatch(bytes);
    });
    chainText = around.text;
  });
  await reader.expectEnd();

  const { certificate, signature, carriedKey } = parseEnvelope(text);
  const { genesis_hash, ...chain } = parseChain(chainText);
  if (genesis_hash !== sha256(chain.chain_id + chain.agent_id + chain.created_at)) {
    throw new EvidenceError('chain', "genesis_hash is not the hash of the chain's identity");
  }
  const { count, withheld, origin = genesis_hash, head = genesis_hash } = events;
  if (origin !== genesis_hash)
    throw new EvidenceError('chain', 'prev_hash is not the genesis hash', 0);
  checkCertified(certificate, { ...chain, genesis_hash }, { count, head });
  if (certificate.created_at !== chain.created_at) {
    throw new EvidenceError('certificate', "the certificate's created_at is not the chain's");
  }
  if (!verifySignature(publicKey, pythonJsonOf(text, 'certificate'), signature)) {
    throw new EvidenceError(
      'signature',
      "the certificate's signature does not verify under the given key",
    );
  }
  if (carriedKey !== publicKey) {
    throw new EvidenceError(
      'signature',
      'the key that the bundle carries is not the one that signed it',
    );
  }
  if (count === 0) throw nothingChecked();
  return { chain, certificate, events: count, withheld };
}

function parseEnvelope(text: string): {
  certificate: JsonObject;
  signature: string;
  carriedKey: string;
} {
  const value = asStructure('bad JSON', () => parseStrictJson(text));
  expectFields(value, 'the bundle', [
    'version',
    'certificate',
    'signature',
    'public_key',
    'algorithm',
  ]);
  const { version, certificate, signature, public_key, algorithm } = value;
  expectShape(version === '1.0.0', 'version', '1.0.0');
  expectShape(algorithm === 'Ed25519', 'algorithm', 'Ed25519');
  expectShape(isObject(certificate), 'certificate', 'an object');
  expectCount(certificate.event_count, 'certificate.event_count');
  expectSignature(signature, 'signature');
  expectText(public_key, 'public_key');
  return {
    certificate: certificate as JsonObject,
    signature,
    carriedKey: publicKeyFromPem(public_key),
  };
}

function parseChain(text: string): ChainIdentity & { genesis_hash: string } {
  const value = asStructure('bad JSON', () => parseStrictJson(text));
  expectFields(value, 'chain', ['chain_id', 'agent_id', 'created_at', 'genesis_hash']);
  const { chain_id, agent_id, created_at, genesis_hash } = value;
  expectText(chain_id, 'chain.chain_id');
  expectText(agent_id, 'chain.agent_id');
  expectText(created_at, 'chain.created_at');
  expectHex32(genesis_hash, 'chain.genesis_hash');
  return { chain_id, agent_id, created_at, genesis_hash };
}

class DfahEvents {
  count = 0;
  withheld = 0;
  /** The first event's `prev_hash`. The genesis hash may come later in the file. */
  origin: string | undefined;
  head: string | undefined;
  private lastTime = '';

  addBatch(bytes: Buffer): void {
    try {
      for (const event of split(bytes, VALUE_END)) this.add(decodeExactUtf8(event));
    } catch (error) {
      throw atEvent(this.count, error);
    }
  }

  private add(text: string): void {
    const event = parseStrictJson(text);
    const disclosed = isObject(event) && Object.hasOwn(event, 'payload');
    expectFields(event, 'the event', disclosed ? [...EVENT_FIELDS, 'payload'] : EVENT_FIELDS);
    const { seq, event_type, timestamp, payload_hash, prev_hash, event_hash } = event;
    expectCount(seq, 'seq');
    expectText(event_type, 'event_type');
    expectShape(
      typeof timestamp === 'string' && TIME.test(timestamp),
      'timestamp',
      'an ISO 8601 time',
    );
    expectHex32(payload_hash, 'payload_hash');
    expectHex32(prev_hash, 'prev_hash');
    expectHex32(event_hash, 'event_hash');

    linked(seq === this.count, `event ${seq} stands where event ${this.count} should`);
    linked(prev_hash === (this.head ?? prev_hash), 'prev_hash is not the hash of the event before');
    linked(timestamp >= this.lastTime, 'its time is earlier than that of the event before');
    linked(
      !disclosed || sha256(pythonJsonOf(text, 'payload')) === payload_hash,
      'the payload does not match payload_hash',
    );
    const hashed = Buffer.from(
      `${'\0'.repeat(8)}${event_type}${timestamp}${payload_hash}${prev_hash}`,
    );
    hashed.writeBigUInt64BE(BigInt(seq));
    linked(sha256(hashed) === event_hash, "event_hash is not the hash of the event's fields");

    this.origin ??= prev_hash;
    this.head = event_hash;
    this.lastTime = timestamp;
    this.count++;
    if (!disclosed) this.withheld++;
  }
}

function linked(holds: boolean, fault: string): void {
  if (!holds) throw new EvidenceError('chain', fault);
}
