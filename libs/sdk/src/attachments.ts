import { encodeUtf8, fromHex, keyedHash, sha256 } from '@aegis/evidence';
import { ATTACHMENT_SALT_BYTES, BOUNDS, ENVELOPE_HEADER, HTTP_PATHS } from '@aegis/protocol';
import { AegisError, RefusedError } from './errors.ts';
import type { Http } from './http.ts';
import { requestText, signedEnvelope, type SigningIdentity } from './signer.ts';

/** Contents by name. They stay out of the permanent ledger, which holds only their salted hashes. */
export type Attachments = Record<string, string | Uint8Array>;

export class AttachmentClient {
  constructor(
    private readonly identity: SigningIdentity,
    private readonly http: Http,
  ) {}

  /** @param scope Salts derive from it and the agent's key, so that a retry names the same hashes. */
  upload(attachments: Attachments, scope: string): Promise<{ name: string; hash: string }[]> {
    return Promise.all(
      Object.entries(attachments).map(async ([name, content]) => {
        const salt = fromHex(
          keyedHash(this.identity.key.seed, JSON.stringify(['attachment', scope, name])),
        );
        const bytes = typeof content === 'string' ? encodeUtf8(content) : content;
        const body = new Uint8Array(salt.length + bytes.length);
        body.set(salt);
        body.set(bytes, salt.length);
        if (body.length - salt.length > BOUNDS.attachmentBytes) {
          const message = `attachment ${name} is too large: the limit is ${BOUNDS.attachmentBytes} bytes`;
          throw new RefusedError({ code: 'too_large', message });
        }
        const hash = sha256(body);
        await this.call('upload', hash, body).catch((error: unknown) => {
          // A repeat of an old release still gets its outcome. A new request that names it is refused.
          if (!(error instanceof RefusedError) || error.code !== 'erased') throw error;
        });
        return { name, hash };
      }),
    );
  }

  async download(hash: string): Promise<Uint8Array> {
    const stored = await this.call('download', hash);
    if (sha256(stored) !== hash)
      throw new AegisError('invalid_answer', `attachment ${hash} does not match its hash`);
    return stored.subarray(ATTACHMENT_SALT_BYTES);
  }

  private call(kind: 'upload' | 'download', hash: string, body?: Uint8Array): Promise<Uint8Array> {
    return this.http.call({
      method: body ? 'PUT' : 'GET',
      path: HTTP_PATHS.attachments,
      headers: {
        [ENVELOPE_HEADER]: signedEnvelope(this.identity, [requestText({ kind, hash })]),
        'content-type': 'application/octet-stream',
      },
      body,
      timeoutMs: this.identity.timeoutMs,
    });
  }
}
