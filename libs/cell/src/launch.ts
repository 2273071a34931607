import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SWARM_SERVICE, WRITERS } from '@aegis/protocol';
import { CellError } from './error.ts';
import { saveJson } from '@aegis/ledger/files';
import { isCreated, markCreated } from './folder.ts';
import { prepareGenesis } from './genesis.ts';
import { accountNames } from './nats/accounts.ts';
import { natsSpec, natsUrl, writeServerConfig } from './nats/config.ts';
import { ensureSeeds, seedsFile } from './nats/seeds.ts';
import { createStores, ledgerExists } from './nats/stream.ts';
import { NODE_FLAGS } from './node-flags.ts';
import { hasWebhook, NOTIFIER, notifierSpec } from './notifier.ts';
import type { CellPaths } from './paths.ts';
import { assignPorts, httpUrl, isFree } from './ports.ts';
import { PORT_NAMES, type Ports, SETTINGS_FILE, writeSettings } from './settings.ts';
import type { ChildSpec } from './supervisor/child.ts';
import { type Lock, NATS } from './supervisor/lock.ts';
import { Supervisor } from './supervisor/supervisor.ts';
import { servicesToRun } from './swarm.ts';

export interface LaunchPlan {
  paths: CellPaths;
  distDir: string;
  natsServer: string;
  lock: Lock;
  interrupt: AbortSignal;
  onProgress: (message: string) => void;
}

export interface Launched {
  url: string;
  supervisor: Supervisor;
}

/** Brings a locked cell to readiness. On failure nothing is left running. */
export async function launch(plan: LaunchPlan, retriesLeft = 2): Promise<Launched> {
  const { paths, lock, onProgress } = plan;
  const ports = await assignPorts(paths.runDir, PORT_NAMES);
  const url = httpUrl(ports.http);
  const supervisor = new Supervisor(childSpecs(plan, ports), {
    onChange: (children) => lock.publish(url, children),
    onProgress,
  });
  try {
    await bringUp(plan, ports, supervisor);
    return { url, supervisor };
  } catch (error) {
    await supervisor.stop();
    // Another program can take a port between our choosing it and a child's listening on it.
    const lostAPort = (await Promise.all(Object.values(ports).map(isFree))).includes(false);
    if (!lostAPort || retriesLeft === 0) throw error;
    return launch(plan, retriesLeft - 1);
  }
}

async function bringUp(plan: LaunchPlan, ports: Ports, supervisor: Supervisor): Promise<void> {
  const { paths, interrupt, onProgress } = plan;
  const isNew = !isCreated(paths);
  if (isNew) onProgress(`Creating a cell in ${paths.dir}`);
  else if (!existsSync(seedsFile(paths.natsDir))) throw ledgerLost(paths, 'NATS account keys are');
  const genesis = isNew ? prepareGenesis(paths) : undefined;
  const seeds = ensureSeeds(paths.natsDir, accountNames(WRITERS));
  await writeServerConfig(paths.natsDir, seeds, WRITERS, ports);
  await writeSettings(paths, seeds, ports);
  saveJson(paths.connectionFile, {
    url: httpUrl(ports.http),
    stop_urls: { signer: httpUrl(ports['signer-aegis']), custody: httpUrl(ports.custody) },
  });

  onProgress('Starting NATS');
  await supervisor.start([NATS], interrupt);
  if (genesis) {
    await createStores(natsUrl(ports.nats), seeds, genesis);
    markCreated(paths);
  } else if (!(await ledgerExists(natsUrl(ports.nats), seeds))) {
    throw ledgerLost(paths, 'ledger stream is');
  }

  const services = servicesToRun(paths);
  onProgress(`Starting ${services.length} services`);
  await supervisor.start(services, interrupt);
  if (hasWebhook()) await supervisor.start([NOTIFIER], interrupt);
}

function childSpecs({ paths, distDir, natsServer }: LaunchPlan, ports: Ports): ChildSpec[] {
  const services = servicesToRun(paths).map((name) => ({
    name,
    command: [
      process.execPath,
      ...NODE_FLAGS.all,
      ...(NODE_FLAGS[name] ?? []),
      join(distDir, 'services', `${name}.js`),
      join(paths.serviceDir(name), SETTINGS_FILE),
    ],
    cwd: paths.serviceDir(name),
    logFile: paths.logFile(name),
    readyUrl: `${httpUrl(ports[name])}/readyz`,
    ipc: true,
    usesModel: name === SWARM_SERVICE,
    optional: name === 'history',
  }));
  const notifier = hasWebhook() ? [notifierSpec(paths, distDir, ports.notifier)] : [];
  return [natsSpec(paths, natsServer, ports), ...services, ...notifier];
}

function ledgerLost(paths: CellPaths, what: string): CellError {
  return new CellError(
    'ledger_lost',
    `This cell was created earlier, but its ${what} gone. A ledger is never made anew: put ${paths.natsDir} back, restore it from a witness's copy or an export with \`aegis restore --from\`, or start a new cell in another folder.`,
  );
}
