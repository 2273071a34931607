import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { hasErrno } from './error.ts';
import { loadJson, saveJson } from '@aegis/ledger/files';

export const LOOPBACK = '127.0.0.1';

// Below the ports that Linux and macOS give to outgoing connections, one of which could
// otherwise take a service's port while that service restarts.
const FIRST_PORT = 20_000;
const END_PORT = 32_768;

export const httpUrl = (port: number): string => `http://${LOOPBACK}:${port}`;

/** A free port for each name: the one it had last time, if that is still free. */
export async function assignPorts<Name extends string>(
  runDir: string,
  names: readonly Name[],
): Promise<Record<Name, number>> {
  const file = join(runDir, 'ports.json');
  const ports = (loadJson(file) ?? {}) as Partial<Record<Name, number>>;
  for (const name of names) {
    const previous = ports[name];
    if (previous === undefined || !(await isFree(previous))) {
      ports[name] = await findFreePort(Object.values(ports));
    }
  }
  saveJson(file, ports);
  return ports as Record<Name, number>;
}

export async function isFree(port: number): Promise<boolean> {
  const server = createServer((socket) => socket.destroy()).listen(port, LOOPBACK);
  try {
    await once(server, 'listening');
  } catch (error) {
    if (hasErrno(error, 'EADDRINUSE')) return false;
    throw error;
  }
  await once(server.close(), 'close');
  return true;
}

async function findFreePort(assigned: readonly unknown[]): Promise<number> {
  for (;;) {
    const port = randomInt(FIRST_PORT, END_PORT);
    if (!assigned.includes(port) && (await isFree(port))) return port;
  }
}
