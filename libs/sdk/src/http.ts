import { HTTP_PATHS, type Refused, type Reply } from '@aegis/protocol';
import { AegisError, errorFor, UnavailableError } from './errors.ts';
import type { Route, Transport } from './transport.ts';

export interface HttpCall {
  method: 'GET' | 'POST' | 'PUT';
  path: string;
  headers?: Record<string, string>;
  /** Text is an envelope. */
  body?: string | Uint8Array;
  timeoutMs: number;
}

export interface HttpResponse {
  status: number;
  body: Uint8Array;
}

const decoder = new TextDecoder();

/** A cell's HTTP interface, whatever carries the bytes. */
export abstract class Http implements Transport {
  protected readonly base: string;

  constructor(url: string) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
      throw new AegisError(
        'invalid_settings',
        `the cell's URL must start with http:// or https://, and is ${url}`,
      );
    }
    this.base = url.replace(/\/$/, '');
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
  async call(call: HttpCall): Promise<Uint8Array> {
    const { status, body } = await this.exchange(call);
    if (status === 200) return body;
    throw errorFor((this.parse(status, body) as Refused).error);
  }

  /** Another of its kind, for another address. */
  abstract at(url: string): Http;

  /** The body of a successful response, as it comes. Only time spent waiting for the cell counts as silence. */
  abstract stream(call: HttpCall, signal?: AbortSignal): AsyncGenerator<Buffer>;

  abstract close(): Promise<void>;

  /** @throws UnavailableError */
  protected abstract exchange(call: HttpCall): Promise<HttpResponse>;

  protected parse(status: number, body: Uint8Array): Reply {
    try {
      const reply = JSON.parse(decoder.decode(body)) as {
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

  protected unreachable(why: string, cause?: Error): UnavailableError {
    return new UnavailableError(
      'unreachable',
      `the cell at ${this.base} cannot be reached: ${why}`,
      { cause },
    );
  }
}
