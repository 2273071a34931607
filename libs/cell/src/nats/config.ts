import { join } from 'node:path';
import { saveJson } from '@aegis/ledger/files';
import type { CellPaths } from '../paths.ts';
import { LOOPBACK, httpUrl } from '../ports.ts';
import type { ChildSpec } from '../supervisor/child.ts';
import { NATS } from '../supervisor/lock.ts';
import { operatorConfig } from './accounts.ts';
import type { Seeds } from './seeds.ts';

/** Relative to the server's working folder, so that no path needs quoting in its configuration. */
export const STORE_DIR = 'store';

const SERVER_CONFIG_FILE = 'server.conf';

export type NatsPorts = Record<'nats' | 'nats-monitor', number>;

export const natsUrl = (port: number): string => `nats://${LOOPBACK}:${port}`;

/** Writes the configuration of a server that runs in `natsDir`. */
export async function writeServerConfig(
  natsDir: string,
  seeds: Seeds,
  services: readonly string[],
  ports: NatsPorts,
): Promise<void> {
  saveJson(join(natsDir, SERVER_CONFIG_FILE), {
    server_name: 'aegis',
    listen: `${LOOPBACK}:${ports.nats}`,
    http: `${LOOPBACK}:${ports['nats-monitor']}`,
    // By default JetStream acknowledges first, and syncs every two minutes.
    jetstream: { store_dir: STORE_DIR, sync_interval: 'always' },
    ...(await operatorConfig(seeds, services)),
  });
}

export function natsSpec(paths: CellPaths, natsServer: string, ports: NatsPorts): ChildSpec {
  return {
    name: NATS,
    command: [natsServer, '--config', join(paths.natsDir, SERVER_CONFIG_FILE)],
    cwd: paths.natsDir,
    logFile: paths.logFile(NATS),
    readyUrl: `${httpUrl(ports['nats-monitor'])}/healthz`,
    ipc: false,
  };
}
