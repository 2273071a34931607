import { join, resolve } from 'node:path';

/** Absolute paths of what a cell's folder holds. */
export interface CellPaths {
  dir: string;
  trustFile: string;
  connectionFile: string;
  policyFile: string;
  swarmFile: string;
  keysDir: string;
  natsDir: string;
  logsDir: string;
  runDir: string;
  keyFile: (identity: string) => string;
  logFile: (name: string) => string;
  serviceDir: (service: string) => string;
}

export function cellPaths(folder: string): CellPaths {
  const dir = resolve(folder);
  return {
    dir,
    trustFile: join(dir, 'trust.json'),
    connectionFile: join(dir, 'connection.json'),
    policyFile: join(dir, 'policy.yaml'),
    swarmFile: join(dir, 'swarm.yaml'),
    keysDir: join(dir, 'keys'),
    natsDir: join(dir, 'nats'),
    logsDir: join(dir, 'logs'),
    runDir: join(dir, 'run'),
    keyFile: (identity) => join(dir, 'keys', `${identity}.key`),
    logFile: (name) => join(dir, 'logs', `${name}.log`),
    serviceDir: (service) => join(dir, 'services', service),
  };
}
