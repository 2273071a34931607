import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { ServiceSettings } from '@aegis/ledger';
import { SWARM_SERVICE, WRITERS } from '@aegis/protocol';
import { saveFile, saveJson } from '@aegis/ledger/files';
import { placeHistory } from './clickhouse.ts';
import { issueCreds } from './nats/accounts.ts';
import { natsUrl } from './nats/config.ts';
import { type Seeds, accountKey } from './nats/seeds.ts';
import { AGENTS_ACCOUNT } from './nats/topology.ts';
import type { CellPaths } from './paths.ts';
import { httpUrl, LOOPBACK } from './ports.ts';
import { hasModel } from './swarm.ts';

export const SERVICE_KEY_FILE = 'key.pem';
export const SETTINGS_FILE = 'settings.json';
export const INDEX_DIR = 'index';
export const SHELF_DIR = 'shelf';
const CREDS_FILE = 'nats.creds';
const AGENT_ISSUER_FILE = 'agents.nk';

/** A service's own name stands for its health and metrics port. */
export const PORT_NAMES = ['nats', 'nats-monitor', 'http', 'notifier', ...WRITERS] as const;
export type Ports = Record<(typeof PORT_NAMES)[number], number>;

/** Writes each service's settings and NATS credentials for this start. */
export async function writeSettings(paths: CellPaths, seeds: Seeds, ports: Ports): Promise<void> {
  const servers = [natsUrl(ports.nats)];
  const particulars: Record<string, object> = {
    capture: {
      http: { host: LOOPBACK, port: ports.http },
      agents: {
        servers,
        account: accountKey(seeds, AGENTS_ACCOUNT).publicKey,
        signing_key_file: AGENT_ISSUER_FILE,
      },
    },
    history: { clickhouse: placeHistory(paths.serviceDir('history')) },
    [SWARM_SERVICE]: {
      capture_url: httpUrl(ports.http),
      swarm_file: existsSync(paths.swarmFile) ? paths.swarmFile : undefined,
    },
    custody: { secrets_dir: 'secrets' },
  };
  saveFile(join(paths.serviceDir('capture'), AGENT_ISSUER_FILE), seeds.agentIssuer.seed);

  for (const name of WRITERS) {
    const dir = paths.serviceDir(name);
    const settings: ServiceSettings = {
      trust_file: relative(dir, paths.trustFile),
      key_file: SERVICE_KEY_FILE,
      data_dir: INDEX_DIR,
      shelf_dir: SHELF_DIR,
      nats: { servers, creds_file: CREDS_FILE },
      ops: { host: LOOPBACK, port: ports[name] },
      swarm: hasModel(paths),
    };
    saveFile(join(dir, CREDS_FILE), await issueCreds(seeds, name));
    saveJson(join(dir, SETTINGS_FILE), { ...settings, ...particulars[name] });
  }
}
