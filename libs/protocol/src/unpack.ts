import { merkleRoot, requestHash } from '@aegis/evidence';
import type { Payload, Recorded } from './events.ts';
import { parseRequest } from './parse.ts';
import { Refusal } from './refusal.ts';
import type { Received } from './release.ts';

/** The requests that a recorded envelope discloses. Only a faulty capture records a malformed one. */
export function unpackRequests(
  cell: string,
  { agent, key, issued_at, expires_at, signature, requests }: Payload<'requests.received'>,
  { position, timeMs }: Recorded,
): Received[] {
  const hashes = requests.map((text) => (typeof text === 'string' ? requestHash(text) : text.hash));
  const root = merkleRoot(hashes);
  const origin = { cell, agent, key, issued_at, expires_at, root, signature, recordedMs: timeMs };
  const received: Received[] = [];
  hashes.forEach((hash, item) => {
    const text = requests[item];
    if (typeof text !== 'string') return;
    try {
      received.push({ request: parseRequest(text), text, hash, origin, position, item });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  });
  return received;
}
