import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { checkToken } from '@aegis/sdk';

export interface Resource {
  accepts(token: string): Promise<boolean>;
  close(): void;
}

/** A small HTTP service that checks each caller's token with the cell, as a real one would. */
export async function startResource(cellUrl: string): Promise<Resource> {
  const server = createServer((request, response) => {
    checkToken(cellUrl, request.headers.authorization ?? '').then(
      ({ active }) => response.writeHead(active ? 204 : 401).end(),
      () => response.writeHead(503).end(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    accepts: async (authorization) => {
      const { status } = await fetch(url, { headers: { authorization } });
      if (status === 503) throw new Error('the resource could not check a token');
      return status === 204;
    },
    close: () => server.close().closeAllConnections(),
  };
}
