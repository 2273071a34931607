import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import type { Refused } from '@aegis/protocol';
import { AegisError, errorFor } from './errors.ts';
import { Http, type HttpCall, type HttpResponse } from './http.ts';

/** On `node:http`, which costs a fraction of `fetch` for each request and at start-up. */
export class HttpTransport extends Http {
  private readonly scheme: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(url: string) {
    super(url);
    this.scheme = url.startsWith('https:') ? https : http;
    this.agent = new this.scheme.Agent({ keepAlive: true });
  }

  at(url: string): Http {
    return new HttpTransport(url);
  }

  async *stream(
    { method, path, headers, timeoutMs }: HttpCall,
    signal?: AbortSignal,
  ): AsyncGenerator<Buffer> {
    const request = this.scheme.request(this.base + path, { method, headers, agent: this.agent });
    const stop = (): void => void request.destroy(new Error('it was aborted'));
    const watch = (): NodeJS.Timeout =>
      setTimeout(() => request.destroy(new Error(`no reply in ${timeoutMs} ms`)), timeoutMs);
    let silence = watch();
    signal?.addEventListener('abort', stop);
    try {
      const response = await new Promise<http.IncomingMessage>((resolve, reject) =>
        request.on('response', resolve).on('error', reject).end(),
      );
      const { statusCode = 0 } = response;
      if (statusCode !== 200)
        throw errorFor((this.parse(statusCode, await buffer(response)) as Refused).error);
      for await (const chunk of response) {
        clearTimeout(silence);
        yield chunk as Buffer;
        silence = watch();
      }
    } catch (error) {
      if (error instanceof AegisError) throw error;
      throw this.unreachable((error as Error).message || 'the connection failed', error as Error);
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener('abort', stop);
    }
  }

  close(): Promise<void> {
    this.agent.destroy();
    return Promise.resolve();
  }

  protected exchange({ method, path, headers, body, timeoutMs }: HttpCall): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      const fail = (error: Error): void =>
        reject(this.unreachable(error.message || 'the connection failed', error));
      const options = {
        method,
        agent: this.agent,
        timeout: timeoutMs,
        headers: { 'content-type': 'application/json', ...headers },
      };
      const request = this.scheme.request(this.base + path, options, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk: Buffer) => chunks.push(chunk));
        response.on('end', () =>
          resolve({ status: response.statusCode ?? 0, body: Buffer.concat(chunks) }),
        );
        response.on('error', fail);
      });
      request.on('timeout', () => request.destroy(new Error(`no reply in ${timeoutMs} ms`)));
      request.on('error', fail);
      request.end(body);
    });
  }
}
