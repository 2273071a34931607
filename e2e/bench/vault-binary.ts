import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PREFIX = fileURLToPath(new URL('../../.cache/vault', import.meta.url));

/** The `vault` on PATH, or conda-forge's, installed on first use. */
export function findVault(): string {
  if (spawnSync('vault', ['version']).status === 0) return 'vault';
  const binary = join(PREFIX, 'bin', 'vault');
  if (existsSync(binary)) return binary;
  const install = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    PREFIX,
    '--channel',
    'conda-forge',
    'vault=2.0',
  ];
  if (spawnSync('micromamba', install, { stdio: ['ignore', 2, 2] }).status !== 0) {
    throw new Error(
      'The benchmark needs Vault: put `vault` on PATH, or `micromamba` so that it can be installed.',
    );
  }
  return binary;
}
