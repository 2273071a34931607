import { get } from 'node:http';
import { json } from 'node:stream/consumers';
import type { ChildRecord } from './lock.ts';

const PROBE_TIMEOUT_MS = 2000;

export interface Readiness {
  ready: boolean;
  reason?: string;
  revision?: number;
  frozen?: boolean;
}

/** Asks a service's /readyz, or the NATS server's /healthz, which gives its reason as `error`. */
export function probe(child: ChildRecord): Promise<Readiness> {
  if (!child.process) {
    return Promise.resolve({ ready: false, reason: child.exitReason ?? 'not started yet' });
  }
  return new Promise<Readiness>((resolve, reject) => {
    const options = { agent: false, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) };
    get(child.readyUrl, options, (response) => {
      json(response).then((body) => {
        const { reason, error, revision, frozen } = body as Partial<Readiness> & { error?: string };
        resolve({ ready: response.statusCode === 200, reason: reason ?? error, revision, frozen });
      }, reject);
    }).on('error', reject);
  }).catch(() => ({ ready: false, reason: 'not answering' }));
}
