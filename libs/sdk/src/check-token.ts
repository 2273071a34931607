import { HTTP_PATHS, type TokenCheck } from '@aegis/protocol';
import { HttpTransport } from './http-transport.ts';

const TIMEOUT_MS = 5000;

// One for each cell, so that a resource that checks every call keeps its connections.
const transports = new Map<string, HttpTransport>();

/** Asks the cell whether a leased token is good now, and for what. A resource needs no key for this. */
export async function checkToken(url: string, token: string): Promise<TokenCheck> {
  const http = transports.get(url) ?? new HttpTransport(url);
  transports.set(url, http);
  const body = JSON.stringify({ token });
  const reply = await http.call({
    method: 'POST',
    path: HTTP_PATHS.checkToken,
    body,
    timeoutMs: TIMEOUT_MS,
  });
  return JSON.parse(reply.toString()) as TokenCheck;
}
