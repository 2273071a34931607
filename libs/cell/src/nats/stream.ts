import {
  JetStreamApiCodes,
  JetStreamApiError,
  StorageType,
  jetstreamManager,
} from '@nats-io/jetstream';
import { BOUNDS, type LedgerMessage } from '@aegis/protocol';
import { Objm } from '@nats-io/obj';
import { type NatsConnection, connect, credsAuthenticator } from '@nats-io/transport-node';
import { ATTACHMENTS_ACCOUNT, issueCreds } from './accounts.ts';
import type { Seeds } from './seeds.ts';
import { LEDGER_ACCOUNT, STREAM, ledgerSubject } from './topology.ts';

const PUBLISHES_IN_FLIGHT = 32;
const PUBLISH_TIMEOUT_MS = 60_000;
const HEADER_BYTES = 128;

/** Creates the ledger, with its first block, and the attachments bucket. */
export function createStores(url: string, seeds: Seeds, genesis: Uint8Array): Promise<void> {
  return fillStores(url, seeds, [{ sequence: 1, writer: 'signer-aegis', bytes: genesis }]);
}

/** Creates the ledger, with each of these messages at its sequence, and an empty attachments bucket. */
export async function fillStores(
  url: string,
  seeds: Seeds,
  messages: AsyncIterable<LedgerMessage> | Iterable<LedgerMessage>,
): Promise<void> {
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
    const stream = manager.jetstream();
    const lastByWriter = new Map<string, number>();
    const publish = async ({ sequence, writer, bytes }: LedgerMessage): Promise<void> => {
      const lastSubjectSequence = lastByWriter.get(writer) ?? 0;
      lastByWriter.set(writer, sequence);
      const { seq } = await stream.publish(ledgerSubject(writer), bytes, {
        timeout: PUBLISH_TIMEOUT_MS,
        // Any reader can have a stored message sent to its subject again, and only this stale condition
        // then refuses it. No valid block is too large to carry it.
        ...(bytes.length <= BOUNDS.messageBytes - HEADER_BYTES && {
          expect: { lastSubjectSequence },
        }),
      });
      if (seq !== sequence) throw new Error(`message ${sequence} was stored as ${seq}`);
    };
    const batch: LedgerMessage[] = [];
    for await (const message of messages)
      if (batch.push(message) === PUBLISHES_IN_FLIGHT)
        await Promise.all(batch.splice(0).map(publish));
    await Promise.all(batch.map(publish));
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
