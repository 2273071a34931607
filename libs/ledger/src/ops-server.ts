import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { Runtime } from './runtime.ts';

/** Serves `/healthz`, `/readyz` and `/metrics`, apart from any port that agents can reach. */
export async function serveOps(
  runtime: Runtime,
  address: { host: string; port: number },
): Promise<Server> {
  const { registry } = runtime.parts.metrics;
  const server = createServer((request, response) => {
    if (request.url === '/metrics') {
      registry.metrics().then(
        (text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text),
        () => response.writeHead(500).end(),
      );
    } else if (request.url === '/healthz' || request.url === '/readyz') {
      const health = runtime.health();
      const status = health.ready || request.url === '/healthz' ? 200 : 503;
      response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(JSON.stringify(health));
    } else response.writeHead(404).end();
  });
  await once(server.listen(address), 'listening');
  return server;
}
