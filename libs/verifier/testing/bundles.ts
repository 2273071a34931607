import { Readable } from 'node:stream';
import {
  BundleBuilder,
  canonicalJson,
  EvidenceError,
  signingKeyFromSeed,
  strictSpelling,
  type Anchor,
  type Bundle,
  type EventDraft,
  type JsonObject,
  type SigningKey,
} from '@aegis/evidence';
import { Source, verifyBundle } from '../src/index.ts';

export const KEY = signingKeyFromSeed('01'.repeat(32));
export const OTHER_KEY = signingKeyFromSeed('02'.repeat(32));
export const CHAIN = {
  chain_id: 'chain-1',
  agent_id: 'deployer',
  created_at: '2027-01-02T08:00:00.000Z',
};

export function makeBundle(drafts: EventDraft[], extra: JsonObject = {}, key = KEY): Bundle {
  const builder = new BundleBuilder(CHAIN);
  const events = drafts.map((draft) => JSON.parse(builder.append(draft)));
  return { ...builder.certify(key, '2027-01-02T09:00:00.000Z', extra), events };
}

export function resign(bundle: Bundle, key: SigningKey = KEY): Bundle {
  return { ...bundle, signature: key.sign(canonicalJson(bundle.certificate)) };
}

export function asDocument(bundle: object, indent?: number): string {
  return `${spell(bundle, indent)}\n`;
}

export function asLines({ events, ...head }: { events?: unknown }, indent?: number): string {
  return [head, ...[events ?? []].flat()].map((value) => `${spell(value, indent)}\n`).join('');
}

/** Hands the bytes over in chunks of this size. */
export function sourceOf(content: string | Buffer, chunkBytes = 65_536): Source {
  const bytes = Buffer.from(content);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkBytes)
    chunks.push(bytes.subarray(at, at + chunkBytes));
  return new Source('test', Readable.from(chunks));
}

export async function verdictOn(
  content: string | Buffer,
  chunkBytes?: number,
  anchor: Anchor = { publicKey: KEY.publicKey },
) {
  try {
    const { events, withheld } = await verifyBundle(sourceOf(content, chunkBytes), anchor);
    return { valid: true, events, withheld };
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    return { valid: false, check: error.check, seq_number: error.seqNumber ?? null };
  }
}

function spell(value: unknown, indent?: number): string {
  return strictSpelling(JSON.stringify(value, null, indent));
}
