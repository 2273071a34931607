// Installs the locked dependencies if node_modules lacks any. It imports only Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, readJson } from './root.mjs';

// npm's record of what it last put in node_modules.
const INSTALLED = 'node_modules/.package-lock.json';

if (!isInstalled()) {
  console.error('Installing dependencies…');
  // No dependency needs its install script: the native ones ship prebuilt.
  const flags = ['--no-save', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  const { status, error } = spawnSync('npm', ['install', '--loglevel=error', ...flags], {
    cwd: ROOT,
    stdio: ['ignore', process.stderr, process.stderr],
  });
  if (error) throw error;
  if (status !== 0) process.exit(1);
}

function isInstalled() {
  if (!existsSync(join(ROOT, INSTALLED))) return false;
  const installed = readJson(INSTALLED).packages;
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional }]) =>
      path === '' || (path in installed ? installed[path].version === version : optional),
  );
}
