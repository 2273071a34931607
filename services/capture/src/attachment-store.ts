import { unavailable } from '@aegis/protocol';
import { jetstreamManager } from '@nats-io/jetstream';
import { Objm, type ObjectStore } from '@nats-io/obj';
import type { NatsConnection } from '@nats-io/transport-node';

const BUCKET = 'attachments';
// How an object store lays a bucket out on a stream (NATS ADR-20).
const STREAM = `OBJ_${BUCKET}`;
const CHUNK_SUBJECT_PREFIX = `$O.${BUCKET}.C.`;

/** The object store, by salted hash. Every failure is a refusal that is safe to retry. */
export class AttachmentStore {
  private bucket: ObjectStore | undefined;

  constructor(private readonly connection: NatsConnection) {}

  async ownerOf(hash: string): Promise<string | undefined> {
    const info = await this.use((bucket) => bucket.info(hash));
    return info && !info.deleted ? info.metadata?.agent : undefined;
  }

  async put(hash: string, agent: string, bytes: Uint8Array): Promise<void> {
    await this.use((bucket) => bucket.putBlob({ name: hash, metadata: { agent } }, bytes));
  }

  get(hash: string): Promise<Uint8Array | null> {
    return this.use((bucket) => bucket.getBlob(hash));
  }

  /**
   * The bucket's own delete only purges, which leaves the bytes in the server's files. So each chunk is
   * overwritten first. The entry that names the chunks goes last, and a second try finds the rest.
   */
  destroy(hash: string): Promise<void> {
    return this.use(async (bucket) => {
      const info = await bucket.info(hash);
      if (!info || info.deleted) return;
      const { streams } = await jetstreamManager(this.connection);
      const firstChunk = { seq: 1, next_by_subj: CHUNK_SUBJECT_PREFIX + info.nuid };
      for (let chunk; (chunk = await streams.getMessage(STREAM, firstChunk));)
        await streams.deleteMessage(STREAM, chunk.seq, true);
      await bucket.delete(hash);
    });
  }

  private async use<T>(task: (bucket: ObjectStore) => Promise<T>): Promise<T> {
    try {
      return await task((this.bucket ??= await new Objm(this.connection).open(BUCKET)));
    } catch (error) {
      throw unavailable(`the attachment store failed: ${(error as Error).message}`);
    }
  }
}
