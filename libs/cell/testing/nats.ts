import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findNatsServer } from '../src/binary/find.ts';
import { accountNames, issueCreds } from '../src/nats/accounts.ts';
import { natsSpec, natsUrl, writeServerConfig } from '../src/nats/config.ts';
import { type Seeds, ensureSeeds } from '../src/nats/seeds.ts';
import { createStores } from '../src/nats/stream.ts';
import { cellPaths } from '../src/paths.ts';
import { assignPorts, httpUrl } from '../src/ports.ts';
import { NATS } from '../src/supervisor/lock.ts';
import { Supervisor } from '../src/supervisor/supervisor.ts';

export interface TestNats {
  url: string;
  monitorUrl: string;
  seeds: Seeds;
  /** A credentials file's bytes for a service's account, or for `LEDGER`. */
  creds: (account: string) => Promise<Uint8Array>;
  stop: () => Promise<void>;
}

/** A throwaway server with a cell's accounts and stores, and no service running. */
export async function startTestNats(
  services: readonly string[],
  genesis: Uint8Array,
): Promise<TestNats> {
  const paths = cellPaths(mkdtempSync(join(tmpdir(), 'aegis-test-')));
  const ports = await assignPorts(paths.runDir, ['nats', 'nats-monitor']);
  const seeds = ensureSeeds(paths.natsDir, accountNames(services));
  await writeServerConfig(paths.natsDir, seeds, services, ports);
  const ignore = (): void => undefined;
  const supervisor = new Supervisor([natsSpec(paths, await findNatsServer(), ports)], {
    onChange: ignore,
    onProgress: ignore,
  });
  const stop = async (): Promise<void> => {
    await supervisor.stop();
    rmSync(paths.dir, { recursive: true });
  };
  try {
    await supervisor.start([NATS], new AbortController().signal);
    await createStores(natsUrl(ports.nats), seeds, genesis);
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    url: natsUrl(ports.nats),
    monitorUrl: httpUrl(ports['nats-monitor']),
    seeds,
    creds: (account) => issueCreds(seeds, account),
    stop,
  };
}
