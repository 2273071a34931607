import {
  JetStreamApiCodes,
  JetStreamApiError,
  StorageType,
  jetstreamManager,
} from '@nats-io/jetstream';
import { Objm } from '@nats-io/obj';
import { type NatsConnection, connect, credsAuthenticator } from '@nats-io/transport-node';
import { ATTACHMENTS_ACCOUNT, issueCreds } from './accounts.ts';
import type { Seeds } from './seeds.ts';
import { LEDGER_ACCOUNT, STREAM, ledgerSubject } from './topology.ts';

/** Creates the ledger, with its first block, and the attachments bucket. */
export async function createStores(url: string, seeds: Seeds, genesis: Uint8Array): Promise<void> {
  await asAccount(url, seeds, LEDGER_ACCOUNT, async (connection) => {
    const manager = await jetstreamManager(connection);
    await manager.streams.add({
      name: STREAM,
      subjects: [ledgerSubject('*')],
      storage: StorageType.File,
      deny_delete: true,
      deny_purge: true,
      allow_direct: false,
    });
    await manager
      .jetstream()
      .publish(ledgerSubject('signer-aegis'), genesis, { expect: { lastSequence: 0 } });
  });
  await asAccount(url, seeds, ATTACHMENTS_ACCOUNT, (connection) =>
    new Objm(connection).create('attachments', { storage: StorageType.File }),
  );
}

export function ledgerExists(url: string, seeds: Seeds): Promise<boolean> {
  return asAccount(url, seeds, LEDGER_ACCOUNT, async (connection) => {
    try {
      await (await jetstreamManager(connection)).streams.info(STREAM);
      return true;
    } catch (error) {
      if (error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound) {
        return false;
      }
      throw error;
    }
  });
}

/** The user lives only in memory, so no file holds credentials that could delete the ledger. */
async function asAccount<T>(
  url: string,
  seeds: Seeds,
  account: string,
  use: (connection: NatsConnection) => Promise<T>,
): Promise<T> {
  const authenticator = credsAuthenticator(await issueCreds(seeds, account));
  const connection = await connect({ servers: url, authenticator, reconnect: false });
  try {
    return await use(connection);
  } finally {
    await connection.close();
  }
}
