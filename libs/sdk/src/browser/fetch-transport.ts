import type { Envelope, SigningKey } from '@aegis/evidence';
import { ENVELOPE_HEADER } from '@aegis/protocol';
import { AegisError } from '../errors.ts';
import { Http, type HttpCall, type HttpResponse } from '../http.ts';

/** A key whose secret the program cannot read, such as WebCrypto's. */
export interface AsyncKey {
  publicKey: string;
  sign(text: string): Promise<string>;
}

/**
 * The client signs synchronously, which such a key cannot. So the client gets `deferredKey`, which leaves
 * the text to be signed in the signature's place, and each envelope is signed here on its way out.
 */
export class FetchTransport extends Http {
  constructor(
    url: string,
    private readonly key: AsyncKey,
  ) {
    super(url);
  }

  /** @param seed Salts attachments, and signs nothing. */
  deferredKey(seed: string): SigningKey {
    return { publicKey: this.key.publicKey, seed, sign: (statement) => statement as string };
  }

  at(url: string): Http {
    return new FetchTransport(url, this.key);
  }

  stream(): never {
    throw new AegisError('forbidden', "a browser's key may not read the cell's streams");
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  protected async exchange(call: HttpCall): Promise<HttpResponse> {
    const { method, path, timeoutMs } = call;
    const headers = { ...call.headers };
    const carried = headers[ENVELOPE_HEADER];
    if (carried !== undefined) headers[ENVELOPE_HEADER] = await this.sign(carried);
    const body = typeof call.body === 'string' ? await this.sign(call.body) : call.body;
    try {
      const response = await fetch(this.base + path, {
        method,
        headers,
        body: body as BodyInit | undefined,
        cache: 'no-store',
        signal: AbortSignal.timeout(timeoutMs),
      });
      return { status: response.status, body: await response.bytes() };
    } catch (error) {
      const isLate = (error as Error).name === 'TimeoutError';
      throw this.unreachable(isLate ? `no reply in ${timeoutMs} ms` : 'the connection failed');
    }
  }

  private async sign(deferred: string): Promise<string> {
    const envelope = JSON.parse(deferred) as Envelope;
    return JSON.stringify({ ...envelope, signature: await this.key.sign(envelope.signature) });
  }
}
