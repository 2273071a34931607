import { randomHex, type Trust } from '@aegis/evidence';
import { AegisClient } from '../client.ts';
import { Outbox } from '../outbox.ts';
import { FetchTransport, type AsyncKey } from './fetch-transport.ts';

export { AegisError, RefusedError, UnavailableError } from '../errors.ts';
export type { Plan } from '../history.ts';
export type { ReleaseResult, ShownRelease } from '../results.ts';
export type { AegisClient, AsyncKey };

/** A person is waiting, and can try again. */
const TIMEOUT_MS = 4000;
/** Also how long an attachment may take to travel. */
const CLIENT_TIMEOUT_MS = 20_000;

export interface BrowserProfile {
  url: string;
  cell: string;
  agent: string;
  key: AsyncKey;
}

export interface BrowserConnection {
  /** Sends one request, and gives one page of its answer. */
  query: Outbox['query'];
  client(trust: Trust): AegisClient;
}

/** The SDK on `fetch` and an asynchronous key. Its build needs `node-stand-ins.ts`. */
export function connectFromBrowser({ url, cell, agent, key }: BrowserProfile): BrowserConnection {
  const http = new FetchTransport(url, key);
  const identity = { cell, agent, key: http.deferredKey(randomHex(32)) };
  const outbox = new Outbox({ ...identity, timeoutMs: TIMEOUT_MS }, http);
  return {
    query: outbox.query.bind(outbox),
    client: (trust) =>
      new AegisClient({
        identity: { ...identity, timeoutMs: CLIENT_TIMEOUT_MS },
        trust,
        http,
        transport: http,
      }),
  };
}
