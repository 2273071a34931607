import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, type Log } from '../error.ts';
import type { Message, OpenServer } from './messages.ts';

const FAREWELL_MS = 1000;

export interface UrlOptions {
  url: string;
  headers: Record<string, string>;
  /** Drops the connection, and with it the credential. */
  signal: AbortSignal;
  log: Log;
}

/** A server that speaks streamable HTTP. The transport follows no redirect to another origin. */
export function urlServer({ url, headers, signal, log }: UrlOptions): OpenServer {
  return (events) => {
    const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
    let isOpen = true;
    const end = (why: string): void => {
      isOpen = false;
      signal.removeEventListener('abort', abort);
      events.closed({ reason: why, hasFailed: false });
      void transport.close();
    };
    const abort = (): void => end(`the server was cut off: ${messageOf(signal.reason)}`);
    let greeting: Message | undefined;
    transport.onerror = (error): void => {
      if (isOpen) log(error.message);
    };
    transport.onmessage = (received): void => {
      const message = received as Message;
      const version = message.id === greeting?.id && message.result?.protocolVersion;
      if (typeof version === 'string') transport.setProtocolVersion(version);
      events.message(message);
    };
    let turn = transport.start();
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);

    const post = async (message: Message): Promise<void> => {
      try {
        await transport.send(message as JSONRPCMessage);
      } catch (error) {
        if (error instanceof StreamableHTTPError && error.code === 404 && transport.sessionId)
          end('the server has ended the session');
        const { cause } = error as Error;
        throw cause
          ? new Error(`cannot reach the server: ${messageOf(cause)}`, { cause: error })
          : error;
      }
    };
    return {
      send: (message) => {
        const sent = turn.then(() => post(message));
        if (message.method === 'initialize') greeting = message;
        // Each message is a request of its own, and none may overtake the handshake.
        if (message === greeting || message.method === 'notifications/initialized')
          turn = sent.catch(() => undefined);
        return sent;
      },
      close: async () => {
        const farewell = transport.terminateSession().catch(() => undefined);
        await Promise.race([farewell, sleep(FAREWELL_MS, undefined, { ref: false })]);
        end('the session has ended');
      },
    };
  };
}
