import { sha256 } from '@aegis/evidence';
import { ATTACHMENT_SALT_BYTES, hasStanding, Refusal, unavailable } from '@aegis/protocol';
import { Objm, type ObjectStore } from '@nats-io/obj';
import type { NatsConnection } from '@nats-io/transport-node';
import type { Call } from './call.ts';

const BUCKET = 'attachments';

/** Keeps attachments in the object store, by salted hash, where they can be erased. */
export class AttachmentDesk {
  private bucket: ObjectStore | undefined;

  constructor(private readonly connection: NatsConnection) {}

  async store({ request: { hash }, visit }: Call<'upload'>, bytes: Uint8Array): Promise<void> {
    if (bytes.length < ATTACHMENT_SALT_BYTES || sha256(bytes) !== hash) {
      throw new Refusal(
        'malformed',
        `the body must be ${ATTACHMENT_SALT_BYTES} bytes of salt, then the content, and have the signed hash`,
      );
    }
    if ((await this.ownerOf(hash)) !== undefined) return;
    await this.use((bucket) =>
      bucket.putBlob({ name: hash, metadata: { agent: visit.identity.name } }, bytes),
    );
  }

  async fetch({ request: { hash }, visit: { identity } }: Call<'download'>): Promise<Uint8Array> {
    const owner = await this.ownerOf(hash);
    const bytes =
      owner !== undefined &&
      hasStanding(identity, owner) &&
      (await this.use((bucket) => bucket.getBlob(hash)));
    if (!bytes)
      throw new Refusal(
        'not_found',
        `there is no attachment ${hash} that ${identity.name} may read`,
      );
    return bytes;
  }

  /** An approver must be able to open whatever a request names. */
  async requireAll(attachments: readonly { name: string; hash: string }[]): Promise<void> {
    await Promise.all(
      attachments.map(async ({ name, hash }) => {
        if ((await this.ownerOf(hash)) === undefined)
          throw new Refusal('not_found', `attachment ${name} has not been uploaded`);
      }),
    );
  }

  private async ownerOf(hash: string): Promise<string | undefined> {
    const info = await this.use((bucket) => bucket.info(hash));
    return info && !info.deleted ? info.metadata?.agent : undefined;
  }

  private async use<T>(task: (bucket: ObjectStore) => Promise<T>): Promise<T> {
    try {
      return await task((this.bucket ??= await new Objm(this.connection).open(BUCKET)));
    } catch (error) {
      throw unavailable(`the attachment store failed: ${(error as Error).message}`);
    }
  }
}
