import { utf8Length } from './encoding.ts';
import { sha256 } from './hash.ts';

export const BUNDLE_FORMAT = 'aegis-bundle/1';

export interface ChainIdentity {
  chain_id: string;
  agent_id: string;
  created_at: string;
}

/** Netstrings of the format, the type, then each field's name and value in the order given. */
export function frame(type: string, fields: Readonly<Record<string, string>>): string {
  let text = netstring(BUNDLE_FORMAT) + netstring(type);
  for (const name in fields) text += netstring(name) + netstring(fields[name] as string);
  return text;
}

export function genesisHash({ chain_id, agent_id, created_at }: ChainIdentity): string {
  return sha256(frame('genesis', { chain_id, agent_id, created_at }));
}

/** The hash of `frame('event', …)`, spelt out because every reader computes it for every event. */
export function eventHash(
  seqNumber: number,
  eventType: string,
  timestamp: string,
  payloadHash: string,
  prevHash: string,
): string {
  const seq = String(seqNumber);
  return sha256(
    `14:aegis-bundle/1,5:event,10:seq_number,${seq.length}:${seq},10:event_type,${utf8Length(eventType)}:${eventType},9:timestamp,${utf8Length(timestamp)}:${timestamp},12:payload_hash,${payloadHash.length}:${payloadHash},9:prev_hash,${prevHash.length}:${prevHash},`,
  );
}

function netstring(text: string): string {
  return `${utf8Length(text)}:${text},`;
}
