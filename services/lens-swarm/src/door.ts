import type { Runtime } from '@aegis/ledger';
import { SWARM } from '@aegis/policy';
import type { ReleaseRequest } from '@aegis/protocol';
import { connect, type AegisClient } from '@aegis/sdk';

/** What the swarm asks of capture. Both throw the SDK's errors. */
export interface Door {
  download(hash: string): Promise<Uint8Array>;
  ask(request: ReleaseRequest): Promise<unknown>;
}

/** The swarm comes in as any requester does, signing with whichever key is its service's now. */
export function doorAt(url: string, { parts: { trust }, keys }: Runtime): Door {
  const visit = async <T>(use: (client: AegisClient) => Promise<T>): Promise<T> => {
    const client = await connect({
      url,
      trust,
      agent: SWARM,
      key: keys.current,
      transport: 'http',
    });
    return use(client).finally(() => client.close());
  };
  return {
    download: (hash) => visit((client) => client.attachment(hash)),
    ask: ({ action, resource, params, idempotency_key }) =>
      visit((client) =>
        client.ask({ action, resource, params, idempotencyKey: idempotency_key, waitMs: 0 }),
      ),
  };
}
