import { existsSync } from 'node:fs';
import { SERVICES, WRITERS, type ServiceName } from '@aegis/protocol';
import type { CellPaths } from './paths.ts';

/** Half a configuration counts, so that the swarm refuses to start and says what is missing. */
export function hasModel(paths: CellPaths): boolean {
  const { AEGIS_MODEL_URL, AEGIS_MODEL } = process.env;
  return Boolean(AEGIS_MODEL_URL || AEGIS_MODEL) || existsSync(paths.swarmFile);
}

export function servicesToRun(paths: CellPaths): readonly ServiceName[] {
  return hasModel(paths) ? WRITERS : SERVICES;
}
