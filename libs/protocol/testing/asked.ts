import { randomHex, releaseRef } from '@aegis/evidence';
import type { ReleaseRequest } from '../src/index.ts';

/** One exact request: its release's id, and its hash. */
export interface Asked {
  release: string;
  request: string;
}

export type ReleaseFields = Partial<ReleaseRequest> & { as?: string };

export function releaseRequest(fields: Partial<ReleaseRequest> = {}): ReleaseRequest {
  const idempotency_key = randomHex(8);
  return { kind: 'release', idempotency_key, action: 'deploy', resource: 'dev/web', ...fields };
}

/** The part of a payload that names these requests. */
export function about(...all: Asked[]): { releases: string[] } {
  return { releases: all.map(({ release, request }) => releaseRef(release, request)) };
}

export function askedIn(ref: string): Asked {
  const [release = '', request = ''] = ref.split(':');
  return { release, request };
}
