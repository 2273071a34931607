import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  decodeUtf8,
  isObject,
  JsonError,
  EvidenceError,
  randomHex,
  sha256,
  type Json,
} from '@aegis/evidence';
import { RefusedError, UnavailableError } from '@aegis/sdk';
import { GatewayError, messageOf } from '../error.ts';
import {
  asId,
  failure,
  MAX_MESSAGE_BYTES,
  parseClientJson,
  RPC,
  type Message,
} from './messages.ts';
import { Session, type SessionParts } from './session.ts';

const PATH = '/mcp';
const SESSIONS_PER_CALLER = 32;
const IDLE_MS = 30 * 60_000;

export interface Caller {
  token: string;
  parts: SessionParts;
  /** Rejects unless the cell still knows the agent. */
  admit: () => Promise<unknown>;
}

export interface HttpOptions {
  host: string;
  port: number;
  origins: readonly string[];
  callers: readonly Caller[];
  signal: AbortSignal;
  onListening: (url: string) => void;
}

interface Visit {
  caller: Caller;
  transport: StreamableHTTPServerTransport;
  session: Session;
  openRequests: number;
  idle: NodeJS.Timeout;
}

/** Serves streamable HTTP until the signal aborts. Each session has a server to itself. */
export async function serveHttp(options: HttpOptions): Promise<void> {
  const { host, port, signal, onListening } = options;
  const front = new HttpFront(options);
  const server = createServer((request, response) => {
    front.handle(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else turnAway(response, statusOf(error), messageOf(error));
    });
  });
  await once(server.listen(port, host), 'listening');
  const bound = (server.address() as AddressInfo).port;
  onListening(`http://${host.includes(':') ? `[${host}]` : host}:${bound}${PATH}`);
  if (!signal.aborted) await once(signal, 'abort');
  server.close();
  await front.close();
  server.closeAllConnections();
}

class HttpFront {
  /** By the token's hash, so that the time of a look-up says nothing of a token. */
  private readonly callers: Map<string, Caller>;
  private readonly visits = new Map<string, Visit>();

  constructor(private readonly options: HttpOptions) {
    this.callers = new Map(options.callers.map((caller) => [sha256(caller.token), caller]));
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { origin, authorization = '', 'mcp-session-id': id } = request.headers;
    if (origin !== undefined && !this.options.origins.includes(origin)) {
      turnAway(response, 403, 'requests from this Origin are not allowed');
      return;
    }
    const caller = this.callers.get(sha256(authorization.replace(/^Bearer +/i, '')));
    if (!caller) {
      response.setHeader('www-authenticate', 'Bearer');
      turnAway(response, 401, 'send the token from `aegis mcp-token` as a Bearer token');
      return;
    }
    if (request.url?.split('?')[0] !== PATH) {
      turnAway(response, 404, `MCP is at ${PATH}`);
      return;
    }
    const body = request.method === 'POST' ? await readBody(request) : undefined;
    if (id === undefined) return this.greet(caller, request, response, body);

    const visit = this.visits.get(String(id));
    if (visit?.caller !== caller) {
      turnAway(response, 404, 'there is no such session');
      return;
    }
    visit.openRequests++;
    response.on('close', () => {
      visit.openRequests--;
      visit.idle.refresh();
    });
    await visit.transport.handleRequest(request, response, body);
  }

  async close(): Promise<void> {
    await Promise.all([...this.visits.values()].map(({ session }) => session.close()));
  }

  private async greet(
    caller: Caller,
    request: IncomingMessage,
    response: ServerResponse,
    body: Json | undefined,
  ): Promise<void> {
    if (!isObject(body) || body.method !== 'initialize') {
      turnAway(response, 400, 'start with initialize, and then send its Mcp-Session-Id');
      return;
    }
    await caller.admit();
    const own = [...this.visits.values()].filter((visit) => visit.caller === caller);
    if (own.length >= SESSIONS_PER_CALLER) {
      // Most clients leave without a word.
      const deserted = own.find(({ openRequests }) => openRequests === 0);
      if (!deserted) {
        turnAway(response, 429, `a caller has at most ${SESSIONS_PER_CALLER} sessions`);
        return;
      }
      await deserted.transport.close();
    }
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => randomHex(16),
      onsessioninitialized: (id) => this.open(id, caller, transport),
    });
    await transport.handleRequest(request, response, body);
  }

  private open(id: string, caller: Caller, transport: StreamableHTTPServerTransport): void {
    const session = new Session(caller.parts, {
      // It fails when the client has hung up, and then nobody is left to tell.
      send: (message, { related } = {}) =>
        void transport
          .send(message as JSONRPCMessage, { relatedRequestId: related })
          .catch(() => null),
    });
    const idle = setTimeout(() => {
      if (visit.openRequests === 0) void transport.close();
    }, IDLE_MS).unref();
    const visit: Visit = { caller, transport, session, openRequests: 0, idle };
    this.visits.set(id, visit);
    transport.onmessage = (received): void => {
      const message = received as Message;
      session.fromClient(message);
      // A cancelled request gets no answer, so nothing else would end its stream.
      const cancelled = message.method === 'notifications/cancelled' && message.params?.requestId;
      const requestId = asId(cancelled);
      if (requestId !== undefined) transport.closeSSEStream(requestId);
    };
    transport.onclose = (): void => {
      clearTimeout(idle);
      if (this.visits.delete(id)) void session.close();
    };
    void session.ended.then(({ reason }) => {
      caller.parts.log(`a session is over: ${reason}`);
      return transport.close();
    });
  }
}

async function readBody(request: IncomingMessage): Promise<Json> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES)
      throw new GatewayError('too_large', `a message is at most ${MAX_MESSAGE_BYTES} bytes`);
    chunks.push(chunk);
  }
  return parseClientJson(decodeUtf8(Buffer.concat(chunks)));
}

function statusOf(error: unknown): number {
  if (error instanceof GatewayError) return 413;
  if (error instanceof JsonError || error instanceof EvidenceError) return 400;
  if (error instanceof RefusedError) return 403;
  return error instanceof UnavailableError ? 503 : 500;
}

function turnAway(response: ServerResponse, status: number, why: string): void {
  response.writeHead(status, { 'content-type': 'application/json', connection: 'close' });
  response.end(JSON.stringify(failure(undefined, RPC.invalid, why)));
}
