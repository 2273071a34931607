import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { HTTP_PATHS, type Refused, type Reply } from '@aegis/protocol';
import { AegisError, errorFor, UnavailableError } from './errors.ts';
import type { Route, Transport } from './transport.ts';

export interface HttpCall {
  method: 'GET' | 'POST' | 'PUT';
  path: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  timeoutMs: number;
}

/** On `node:http`, which costs a fraction of `fetch` for each request and at start-up. */
export class HttpTransport implements Transport {
  private readonly base: string;
  private readonly scheme: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(url: string) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
      throw new AegisError(
        'invalid_settings',
        `the cell's URL must start with http:// or https://, and is ${url}`,
      );
    }
    this.base = url.replace(/\/$/, '');
    this.scheme = url.startsWith('https:') ? https : http;
    this.agent = new this.scheme.Agent({ keepAlive: true });
  }

  async submit(envelope: string, timeoutMs: number, route: Route | 'stop'): Promise<Reply> {
    const { status, body } = await this.exchange({
      method: 'POST',
      path: HTTP_PATHS[route],
      body: envelope,
      timeoutMs,
    });
    return this.parse(status, body);
  }

  /** The body of a successful response. */
  async call(call: HttpCall): Promise<Buffer> {
    const { status, body } = await this.exchange(call);
    if (status === 200) return body;
    throw errorFor((this.parse(status, body) as Refused).error);
  }

  /** The body of a successful response, as it comes. Only time spent waiting for the cell counts as silence. */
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

  private parse(status: number, body: Buffer): Reply {
    try {
      const reply = JSON.parse(body.toString()) as {
        answers?: unknown;
        error?: { code?: unknown };
      };
      if (Array.isArray(reply.answers) || typeof reply.error?.code === 'string')
        return reply as Reply;
    } catch {
      // A proxy's error page, say: reported below.
    }
    throw this.unreachable(`the reply (HTTP ${status}) is not a cell's`);
  }

  private exchange({
    method,
    path,
    headers,
    body,
    timeoutMs,
  }: HttpCall): Promise<{ status: number; body: Buffer }> {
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

  private unreachable(why: string, cause?: Error): UnavailableError {
    return new UnavailableError(
      'unreachable',
      `the cell at ${this.base} cannot be reached: ${why}`,
      { cause },
    );
  }
}
