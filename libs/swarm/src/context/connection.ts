import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { messageOf } from '../errors.ts';
import type { ServerSettings } from '../settings.ts';

const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;

/** One connection for one use, so that a host has no server's life to look after. */
export async function withServer<T>(
  server: ServerSettings,
  signal: AbortSignal,
  use: (client: Client) => Promise<T>,
): Promise<T> {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const client = new Client({ name: 'aegis', version: '1' });
  const transport = await transportTo(server);
  // Closing rejects whatever is still waiting.
  const close = (): void => void client.close();
  signal.addEventListener('abort', close);
  try {
    signal.throwIfAborted();
    await client.connect(transport, { signal });
    const result = await use(client);
    await transport.terminateSession?.().catch(() => undefined);
    return result;
  } catch (error) {
    const message = signal.aborted ? 'no answer in time' : messageOf(error);
    throw new Error(server.token ? message.replaceAll(server.token, '[token]') : message, {
      cause: error,
    });
  } finally {
    signal.removeEventListener('abort', close);
    await client.close();
  }
}

async function transportTo(
  server: ServerSettings,
): Promise<Transport & { terminateSession?: () => Promise<void> }> {
  const { url, token, token_env, command = '', args } = server;
  if (url) {
    const http = await import('@modelcontextprotocol/sdk/client/streamableHttp.js');
    return new http.StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
      fetch: boundedFetch,
    });
  }
  // Of our environment, this transport passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER.
  const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
  const env = token_env && token ? { ...server.env, [token_env]: token } : server.env;
  const maxBufferSize = MAX_MESSAGE_BYTES;
  return new StdioClientTransport({ command, args, env, stderr: 'ignore', maxBufferSize });
}

async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > MAX_MESSAGE_BYTES)
        throw new Error(`the answer is over ${MAX_MESSAGE_BYTES} bytes`);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(limit), response);
}
