import { sha256 } from '@aegis/evidence';
import type { Runtime } from '@aegis/ledger';
import {
  ATTACHMENT_SALT_BYTES,
  hasStanding,
  mayAudit,
  Refusal,
  requireSender,
  type AttachmentStatus,
  type Cases,
  type Identity,
  type Table,
} from '@aegis/protocol';
import type { AttachmentStore } from './attachment-store.ts';
import type { Call } from './call.ts';

const RETRY_MS = 1000;

/** Takes and hands out attachments, and destroys those that the ledger says are erased. */
export class AttachmentDesk {
  /** Part of the snapshot, so that after a crash each is either still here or read from the ledger again. */
  private readonly doomed: Table<true>;
  /** Two uploads of one hash at once would leave a copy that nothing names, and so nothing erases. */
  private readonly uploads = new Map<string, Promise<void>>();
  private isSweeping = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly objects: AttachmentStore,
    private readonly cases: Cases,
  ) {
    this.doomed = runtime.parts.store.table('doomed-attachments');
    runtime.cell.observe({
      ended: ({ request: { operation } }, { outcome }) => {
        if (operation?.type !== 'erase' || outcome !== 'permitted') return;
        for (const hash of operation.hashes) this.doomed.set(hash, true);
        void this.sweep();
      },
    });
    void this.sweep();
  }

  async store({ request: { hash }, visit }: Call<'upload'>, bytes: Uint8Array): Promise<void> {
    requireSender(visit.identity, 'upload');
    if (bytes.length < ATTACHMENT_SALT_BYTES || sha256(bytes) !== hash) {
      throw new Refusal(
        'malformed',
        `the body must be ${ATTACHMENT_SALT_BYTES} bytes of salt, then the content, and have the signed hash`,
      );
    }
    this.refuseErased(hash);
    const upload =
      this.uploads.get(hash) ??
      this.putOnce(hash, visit.identity.name, bytes).finally(() => this.uploads.delete(hash));
    this.uploads.set(hash, upload);
    await upload;
  }

  async fetch({ request: { hash }, visit: { identity } }: Call<'download'>): Promise<Uint8Array> {
    requireSender(identity, 'download');
    return this.read(identity, hash);
  }

  /** With its salt. */
  async read(identity: Identity, hash: string): Promise<Uint8Array> {
    this.refuseErased(hash);
    const owner = await this.objects.ownerOf(hash);
    const bytes =
      owner !== undefined && this.mayRead(identity, owner, hash) && (await this.objects.get(hash));
    this.refuseErased(hash);
    if (!bytes)
      throw new Refusal(
        'not_found',
        `there is no attachment ${hash} that ${identity.name} may read`,
      );
    return bytes;
  }

  /** An approver must be able to open whatever a request names. */
  async requireAll(
    identity: Identity,
    attachments: readonly { name: string; hash: string }[],
  ): Promise<void> {
    await Promise.all(
      attachments.map(async ({ name, hash }) => {
        this.refuseErased(hash);
        const owner = await this.objects.ownerOf(hash);
        // Erasing a release's attachments must not destroy another agent's.
        if (owner === undefined || (owner !== identity.name && !mayAudit(identity)))
          throw new Refusal(
            'not_found',
            `attachment ${name} has not been uploaded by ${identity.name}`,
          );
      }),
    );
  }

  async statusOf(hash: string): Promise<AttachmentStatus> {
    const isStored = (await this.objects.ownerOf(hash)) !== undefined;
    const erasure = this.runtime.cell.controls.erasures.get(hash);
    if (!erasure) return { hash, status: isStored ? 'stored' : 'unknown' };
    return { hash, status: isStored || this.uploads.has(hash) ? 'erasing' : 'erased', erasure };
  }

  private mayRead(reader: Identity, owner: string, hash: string): boolean {
    return reader.kind === 'swarm'
      ? [...this.cases.working.keys()].some((id) => this.cases.get(id)?.attachment === hash)
      : hasStanding(reader, owner);
  }

  private async putOnce(hash: string, agent: string, bytes: Uint8Array): Promise<void> {
    if ((await this.objects.ownerOf(hash)) === undefined)
      await this.objects.put(hash, agent, bytes);
  }

  private refuseErased(hash: string): void {
    const erasure = this.runtime.cell.controls.erasures.get(hash);
    if (!erasure) return;
    const { by, at, release } = erasure;
    throw new Refusal(
      'erased',
      `attachment ${hash} was erased by ${by} at ${at}, under release ${release}`,
    );
  }

  private async sweep(): Promise<void> {
    if (this.isSweeping) return;
    this.isSweeping = true;
    const { log, clock } = this.runtime.parts;
    try {
      // Those that are added meanwhile are met too.
      for (const hash of this.doomed.keys()) {
        await this.uploads.get(hash);
        await this.objects.destroy(hash);
        this.doomed.delete(hash);
      }
    } catch (error) {
      log.error(error, 'an erased attachment is still stored; removing it will be tried again');
      clock.after(RETRY_MS, () => void this.sweep());
    } finally {
      this.isSweeping = false;
    }
  }
}
