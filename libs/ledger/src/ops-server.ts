import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { BOUNDS, HTTP_PATHS, Refusal, REFUSAL_STATUS, type StopAnswer } from '@aegis/protocol';
import { refusedBy } from './bus.ts';
import type { Decider } from './decider.ts';
import type { Runtime } from './runtime.ts';

interface Response {
  status: number;
  type?: string;
  body?: string;
}

/**
 * Serves `/healthz`, `/readyz` and `/metrics`, apart from any port that agents can reach; and, for a
 * service that takes them, stops, which so need neither capture nor NATS.
 */
export async function serveOps(
  runtime: Runtime,
  decider: Decider,
  address: { host: string; port: number },
): Promise<Server> {
  const server = createServer((request, response) => {
    void route(request, runtime, decider)
      .catch((error: unknown): Response => {
        const refused = refusedBy(error, runtime.parts.log);
        return { status: REFUSAL_STATUS[refused.error.code], body: JSON.stringify(refused) };
      })
      .then(({ status, type = 'application/json', body }) =>
        response.writeHead(status, { 'content-type': type }).end(body),
      );
  });
  await once(server.listen(address), 'listening');
  return server;
}

/** In the form of a reply to any other envelope. */
export function stopReply(answer: StopAnswer): string {
  return JSON.stringify({ answers: [answer] });
}

async function route(
  request: IncomingMessage,
  runtime: Runtime,
  decider: Decider,
): Promise<Response> {
  const { url, method, headers } = request;
  const { registry } = runtime.parts.metrics;
  if (url === '/metrics')
    return { status: 200, type: registry.contentType, body: await registry.metrics() };
  if (url === '/healthz' || url === '/readyz') {
    const health = runtime.health();
    return { status: health.ready || url === '/healthz' ? 200 : 503, body: JSON.stringify(health) };
  }
  if (url !== HTTP_PATHS.stop || method !== 'POST' || !decider.takeStop)
    throw new Refusal('not_found', 'the service has no such path');
  if (!(Number(headers['content-length']) <= BOUNDS.envelopeBytes)) {
    throw new Refusal(
      'too_large',
      `a stop needs a Content-Length of at most ${BOUNDS.envelopeBytes}`,
    );
  }
  return { status: 200, body: stopReply(await decider.takeStop(await buffer(request))) };
}
