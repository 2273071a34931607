import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';

const IS_ROOT = process.getuid?.() === 0;

/** Starts `AEGIS_CHROMIUM`, or the Chromium on the PATH. Where there is none, it installs Debian's. */
export async function launchChromium(...args: string[]): Promise<Browser> {
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath:
      process.env.AEGIS_CHROMIUM ?? onPath('chromium', 'chromium-browser') ?? install(),
    chromiumSandbox: !IS_ROOT,
    args: ['--disable-gpu', '--disable-quic', ...args],
  });
}

function onPath(...names: string[]): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

function install(): string {
  if (!IS_ROOT || !existsSync('/etc/debian_version'))
    throw new Error('Chromium is missing. Install it, or name its program in AEGIS_CHROMIUM.');
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  for (const words of [
    'update',
    'install --yes --no-install-recommends chromium fonts-dejavu-core',
  ])
    execFileSync('apt-get', ['-qq', ...words.split(' ')], {
      env,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  return '/usr/bin/chromium';
}
