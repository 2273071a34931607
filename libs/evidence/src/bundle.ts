import { BUNDLE_FORMAT, type ChainIdentity } from './chain.ts';
import type { Json, JsonObject } from './json.ts';
import {
  expectCount,
  expectFields,
  expectHex32,
  expectShape,
  expectSignature,
  expectText,
  expectTimestamp,
  isObject,
} from './shape.ts';

/** How deep an event or a bundle's head may nest, counting itself. */
export const BUNDLE_DEPTH = 128;

export type BundleEvent = {
  seq_number: number;
  event_type: string;
  timestamp: string;
  payload_hash: string;
  prev_hash: string;
  event_hash: string;
  /** Absent when withheld. */
  payload?: Json;
};

/** May have more fields, all signed. */
export type BundleCertificate = JsonObject & {
  format: typeof BUNDLE_FORMAT;
  chain_id: string;
  agent_id: string;
  genesis_hash: string;
  event_count: number;
  head_hash: string;
  issued_at: string;
};

/** A bundle without its events: the first line of a `.jsonl` file. */
export interface BundleHead {
  format: typeof BUNDLE_FORMAT;
  chain: ChainIdentity;
  certificate: BundleCertificate;
  signature: string;
}

export interface Bundle extends BundleHead {
  events: BundleEvent[];
}

export const CERTIFICATE_FIELDS = [
  'format',
  'chain_id',
  'agent_id',
  'genesis_hash',
  'event_count',
  'head_hash',
  'issued_at',
] as const;

const WITHHELD_FIELDS = [
  'seq_number',
  'event_type',
  'timestamp',
  'payload_hash',
  'prev_hash',
  'event_hash',
] as const;
const EVENT_FIELDS = [...WITHHELD_FIELDS, 'payload'] as const;
/** Finds the strings and numbers of well-formed JSON. */
export const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][\d.eE+-]*/g;

export function expectBundleHead(value: unknown): asserts value is BundleHead {
  expectFields(value, 'the bundle', ['format', 'chain', 'certificate', 'signature']);
  expectShape(value.format === BUNDLE_FORMAT, 'format', BUNDLE_FORMAT);
  expectChainIdentity(value.chain);
  expectBundleCertificate(value.certificate);
  expectSignature(value.signature, 'signature');
}

export function expectChainIdentity(value: unknown): asserts value is ChainIdentity {
  expectFields(value, 'chain', ['chain_id', 'agent_id', 'created_at']);
  expectText(value.chain_id, 'chain.chain_id');
  expectText(value.agent_id, 'chain.agent_id');
  expectTimestamp(value.created_at, 'chain.created_at');
}

export function expectBundleCertificate(value: unknown): asserts value is BundleCertificate {
  expectShape(isObject(value), 'certificate', 'an object');
  expectShape(value.format === BUNDLE_FORMAT, 'certificate.format', BUNDLE_FORMAT);
  expectText(value.chain_id, 'certificate.chain_id');
  expectText(value.agent_id, 'certificate.agent_id');
  expectHex32(value.genesis_hash, 'certificate.genesis_hash');
  expectCount(value.event_count, 'certificate.event_count');
  expectHex32(value.head_hash, 'certificate.head_hash');
  expectTimestamp(value.issued_at, 'certificate.issued_at');
}

export function expectBundleEvent(value: unknown): asserts value is BundleEvent {
  const disclosed = isObject(value) && Object.hasOwn(value, 'payload');
  expectFields(value, 'the event', disclosed ? EVENT_FIELDS : WITHHELD_FIELDS);
  expectCount(value.seq_number, 'seq_number');
  expectText(value.event_type, 'event_type');
  expectTimestamp(value.timestamp, 'timestamp');
  expectHex32(value.payload_hash, 'payload_hash');
  expectHex32(value.prev_hash, 'prev_hash');
  expectHex32(value.event_hash, 'event_hash');
}

/** The signed fields beyond those that every certificate has. */
export function extraFields(certificate: JsonObject): JsonObject {
  const usual: readonly string[] = CERTIFICATE_FIELDS;
  return Object.fromEntries(Object.entries(certificate).filter(([name]) => !usual.includes(name)));
}

/**
 * JCS writes a double from 2^53 up to 10^21 as plain digits, which strict JSON refuses.
 * With an exponent it is the same value, and so has the same hash.
 */
export function strictSpelling(json: string): string {
  if (!/(?:^|[:,[ -])\d{16}/.test(json)) return json;
  return json.replace(STRING_OR_NUMBER, (token) =>
    Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER ? Number(token).toExponential() : token,
  );
}
