import { join } from 'node:path';
import { CellError } from './error.ts';
import type { CellPaths } from './paths.ts';
import { httpUrl } from './ports.ts';
import type { ChildSpec } from './supervisor/child.ts';

export const NOTIFIER = 'notifier';
export const WEBHOOK_VARIABLE = 'AEGIS_WEBHOOK_URL';

export function hasWebhook(): boolean {
  const url = process.env[WEBHOOK_VARIABLE]?.trim();
  if (url && !/^https?:$/.test(URL.parse(url)?.protocol ?? ''))
    throw new CellError('start_failed', `${WEBHOOK_VARIABLE} must be an http or https URL.`);
  return Boolean(url);
}

/** It is a client of the cell like any other, with no key or NATS account of its own. */
export function notifierSpec(paths: CellPaths, distDir: string, port: number): ChildSpec {
  const flags = [
    '--dir',
    paths.dir,
    '--as',
    process.env.AEGIS_WEBHOOK_AS || 'admin',
    '--health',
    String(port),
  ];
  return {
    name: NOTIFIER,
    command: [process.execPath, join(distDir, 'aegis.js'), 'notify', ...flags],
    cwd: paths.dir,
    logFile: paths.logFile(NOTIFIER),
    readyUrl: httpUrl(port),
    ipc: true,
    optional: true,
    usesWebhook: true,
  };
}
